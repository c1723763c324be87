// switch, goto, K&R definitions, varargs, variable-length arrays and the GNU expression forms.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX(a, b) ({ typeof(a) x_ = (a); __auto_type y_ = (b); x_ > y_ ? x_ : y_; })

static int ticks;
static int tick(int value) { return ticks = ticks * 10 + value, value; }

static double scaled();
static double scaled(x, n, c) float x; char c; { return x * n + c; }

static const char *classify(long c)
{
    switch (c) {
        int shared;
    case '0' ... '9':
        return "digit";
    case 1000 ... 1000000:
        if (c % 2)
            break;
        return "big even";
    default:
        shared = 1;
        goto join;
    case -1:
        shared = 0;
    join:
        return shared ? "other" : "minus one";
    }
    return "big odd";
}

static int unrolled(int n)
{
    int sum = 0, rounds = (n + 3) / 4;
    switch (n % 4) {
    case 0: do { sum += 1;
    case 3:      sum += 10;
    case 2:      sum += 100;
    case 1:      sum += 1000;
            } while (--rounds > 0);
    }
    return sum;
}

static int total(int count, va_list list)
{
    int sum = 0;
    while (count--)
        sum += va_arg(list, int);
    return sum;
}

static void report(const char *format, ...)
{
    va_list list, again;
    va_start(list, format);
    va_copy(again, list);
    vprintf(format, list);
    printf(" = %d\n", total(2, again));
    va_end(again);
    va_end(list);
}

static void arrays(int n, int m)
{
    double cube[n][m][2], (*plane)[m][2];
    int (*heap)[m] = malloc(n * sizeof *heap);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            cube[i][j][0] = cube[i][j][1] = heap[i][j] = 10 * i + j;
    plane = cube;
    plane += 2, plane--;
    double *pair = (*plane)[2];
    printf("%g %g %td %zu %zu\n", plane[1][1][1], pair[1], plane - cube, sizeof cube, sizeof *plane);
    size_t bytes = sizeof(char[m++]);
    printf("%zu %d %zu %d\n", bytes, m, sizeof *heap, ((int (*)[m - 2])heap)[1][0]);
    free(heap);
}

int main(void)
{
    long probes[] = {'5', 2000, 2001, -1, 7};
    for (int i = 0; i < 5; i++)
        printf("%s, ", classify(probes[i]));
    printf("%d %d %g\n", unrolled(6), unrolled(4), scaled(1.5, 4, 'a'));

    int seen = 0;
    for (int i = 0; i < 6; i++) {
        switch (i) {
        case 1:
            continue;
        case 2:
            for (int j = 0;; j++)
                if (j == 2)
                    break;
            seen += 1000;
            __attribute__((fallthrough));
        case 3: {
            int step = 100;
            seen += step;
            break;
        }
        case 5:
            goto out;
        }
        seen++;
    }
out:
    goto inside;
    while (seen < 0) {
        seen = 0;
    inside:
        seen += 2;
    }
    printf("%d\n", seen);

    (void)(tick(1) && tick(0) && tick(2));
    tick(0) || tick(3) ? (void)tick(4) : (void)tick(5);
    int first = tick(6) ?: tick(7), larger = MAX(tick(8), 2.5);
    (void)sizeof(tick(9));
    (void)sizeof(({ tick(9); }));
    printf("%d %d %d\n", ticks, first, larger);

    report("%d + %d", 3, (char)4);
    arrays(3, 4);

    atomic_int counter = 5;
    counter += 2, counter++;
    int before = atomic_fetch_add(&counter, 10);
    if (__builtin_expect(before == 8, 1))
        printf("%d %d\n", atomic_load(&counter), __builtin_popcount(0xF0u));
    char bytes[] = "abc";
    void *raw = bytes;
    printf("%s %s\n", (char *)(raw + 1), __func__);
}
