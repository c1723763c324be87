// Layout, bit-fields, unions, enums, integer conversions, complex numbers and _Generic.
#include <complex.h>
#include <limits.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

typedef enum { RED, GREEN = 5, BLUE } colour;
enum wide { LOW = -1, HIGH = 1LL << 40 };
struct flags { unsigned a : 3; int b : 5, : 0; bool c : 1; unsigned long d : 40; char e; };
struct shape { char kind; union { double radius; struct { float w, h; }; }; int tail[]; };
struct __attribute__((packed)) tight { char c; long l; short s __attribute__((aligned(2))); };
#pragma pack(push, 2)
struct halves { char c; double d; };
#pragma pack(pop)
struct spaced { char c; alignas(32) int i; };
typedef struct node { struct node *next; int (*visit)(struct node *); } node;
typedef int row[3];

// Array lengths make the front end work these out itself.
static char sizes[][sizeof(struct flags) + offsetof(struct shape, h)] = {{0}, {0}};
static char packed[sizeof(struct tight) * 100 + sizeof(struct halves)];
_Static_assert(sizeof(struct spaced) == 64 && alignof(struct spaced) == 32, "spaced");
_Static_assert(sizeof(enum wide) == 8 && sizeof(RED) == 4 && (-1 < 0u) == 0, "enums");

#define KIND(x) _Generic((x), int: "int", unsigned: "unsigned", long: "long", long long: "llong", \
    unsigned long: "ulong", float: "float", double: "double", char *: "text", \
    float complex: "cfloat", double complex: "cdouble", default: "other")

static int count(node *n) { return n ? 1 + count(n->next) : 0; }
static row *second(row *rows) { return rows + 1; }
static div_t halve(int n) { return div(n, 2); }

int main(void)
{
    printf("%zu %zu %zu\n", sizeof sizes, sizeof packed, offsetof(struct shape, tail[2]));

    struct flags f = {7, -3, true, 1UL << 39, 'e'};
    int wrapped = f.a += 2, old = f.b--;
    printf("%d %d %d %d %lu %d\n", wrapped, old, f.b, f.a - 2 < 0, (unsigned long)f.d, (f.c = old));
    printf("%d\n", -(old++, f.a) < 0);

    struct shape *s = malloc(sizeof *s + 2 * sizeof(int));
    s->w = 2, s->h = 3.5f, s->tail[1] = 9;
    printf("%g %d\n", s->w * s->h, 1[s->tail]);
    free(s);

    unsigned char byte = 250;
    signed char small = -128;
    short half = -2;
    uint32_t word = 1;
    byte += 10, small >>= 2, word -= 2;
    printf("%d %d %u %u %ld\n", byte, small, word, half + word, half + (long)word);
    printf("%d %d %d %d\n", -7 / 2, -7 % 2, ~byte, (char)300 + '\377' * (CHAR_MIN < 0));
    half *= 2.6;
    printf("%d %d %llu\n", half, (bool)0.25 + (bool)&half, (unsigned long long)((__int128)1 << 70 >> 10));

    printf("%s %s %s %s %s\n", KIND(byte + byte), KIND(1u + 1L), KIND(1LL), KIND(0x80000000), KIND("a"));
    printf("%s %s %s %s %s\n", KIND(f.a + 0), KIND(1.f * I), KIND(sqrt(2.f)), KIND(pow(2.f, 2)), KIND(byte));

    double complex z = 3 + 4 * I, w = CMPLX(0, 1);
    z *= w, __real__ z += 1;
    printf("%g %g %g %g %d\n", creal(z), __imag__ z, fabs(z * 2), cimag(~z / 2.0), z != w);
    long double third = 1.0L / 3;
    static long double tiny[] = {1e-4000L};
    printf("%.19Lf %a %d %d\n", third, 0x1.8p1, tiny[0] > 0, 1e-4000L > 0);

    colour c = GREEN;
    enum wide big = HIGH;
    c++;
    printf("%d %d %lld\n", c == BLUE, c, (long long)big + LOW == HIGH - 1 ? 1LL : 0LL);

    node last = {NULL, count}, first = {&last, &count};
    row rows[2] = {{1, 2, 3}, {4, 5, 6}};
    printf("%d %d %d %td\n", first.visit(&first), (*second(rows))[2], halve(7).rem, &rows[1][2] - rows[1]);
    {
        struct node { char only; } inner = {'x'};
        typedef double row;
        enum { RED = 9 };
        row r = RED;
        printf("%zu %c %g\n", sizeof(struct node), inner.only, r);
    }
    alignas(64) char aligned[3] = "";
    printf("%d\n", (int)((uintptr_t)aligned % 64));
    return 0;
}
