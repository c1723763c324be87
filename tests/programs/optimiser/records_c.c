// Each iteration writes one member of its record, and reads another member of them all.
#include <stdio.h>

typedef struct { double place, speed; int mass; } particle;

static void pull(int n, int count, particle *p)
{
#pragma acc parallel loop copy(p[0:n])
    for (int i = 0; i < n; i++) {
        double force = 0;
        for (int j = 0; j < count; j++)
            force += (p[j].place - p[i].place) * p[j].mass / (1 << p[i].mass);
        p[i].speed += force / 4;
    }
}

int main(void)
{
    static particle p[300];
    for (int i = 0; i < 300; i++)
        p[i] = (particle){i * i % 31, i, i % 3};
    pull(300, 300, p), pull(77, 0, p), pull(77, 5, p);
    printf("%.4f %.4f %.4f\n", p[0].speed, p[76].speed, p[299].speed);
}
