// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
// gang_callers.c calls these from code that every gang runs.
#pragma acc routine seq
void put_second(int *place, int first, int second)
{
    place[0] = second + 0 * (place[1] < 0);
    (void)first;
}

#pragma acc routine seq
void keep(int *place, int value)
{
    place[2] = value; // FINDING race place[2]
}

#pragma acc routine seq
void keep_twice(int *place, int value)
{
    keep(place, 2 * value);
}

#pragma acc routine seq
void keep_result(int *place, int value)
{
    place[3] = value; // FINDING race place[3]
}

#pragma acc routine seq
void keep_indirectly(int *place, int value)
{
    place[4] = value; // FINDING race place[4]
}

#pragma acc routine seq
int ticket(int *counter)
{
    int taken;
#pragma acc atomic capture
    taken = counter[0]++;
    return taken;
}

#pragma acc routine seq
int constant(void)
{
    return 7;
}

#pragma acc routine gang
int clear(int *all, const int *count, int *last)
{
#pragma acc loop gang
    for (int i = 0; i < *count; i++)
        all[i] = *last = i;
    return *count / 2;
}

#pragma acc routine seq
void keep_output(int *place, int value)
{
    place[6] = value; // FINDING race place[6]
}
