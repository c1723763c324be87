// An assignment inside an expression, whose value needs statements of its own.
#include <stdio.h>

static int calls;
static int counted(int value) { return calls++, value; }

int main(void)
{
    int kept = 5, cells[2] = {0};
    for (int i = 0; i < 2; i++)
        cells[i] = (kept = (i || ((calls + 1) | counted(i)) > 3));
    printf("%d %d %d %d\n", kept, cells[0], cells[1], calls);
}
