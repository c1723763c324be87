// Designators, omitted braces, strings, compound literals, and addresses as constants.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

struct point { int x, y; };
struct path { char name[6]; struct point at[3]; union { int i; double d; } u; struct { int p, q; }; };

static int twice(int v) { return 2 * v; }

extern int later[];
int tentative;
int tentative = 4;
static const double half = 0.5, quarter = half * half;
static struct path flat = {"flat", 1, 2, 3, 4, 5, 6, 7, 8, 9};
static struct path named = {.at[1].y = 4, 5, .q = 2, .u.d = 1.5, .name = "abc", .name[1] = 'X'};
static int ranges[] = {[2 ... 4] = 7, 1, [0] = 3, [8] = sizeof(int) > 2 ? 5 : 1 / 0};
static int *inside = &ranges[4] + 1, *member = &named.at[1].y, *literal = (int[]){10, 20, 30};
static const char *const words[] = {"zero", "one" "!", [3] = &"xthree"[1]};
static int (*const table[])(int) = {twice, &twice, NULL};
static double limits[] = {M_PI / 2, -HUGE_VAL, 1e-3, -0.0, 7};
static char exact[3] = "abc", grid[2][4] = {"ab", {'c', 'd'}};
static void *self = &self;
#define TEN(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9
static short big[9][10] = {TEN(0), TEN(10), TEN(20), TEN(30), TEN(40), TEN(50), TEN(60), TEN(-9), 1};
static _Thread_local int mine = 3;

static void show(const struct path *p)
{
    printf("%s:", p->name);
    for (int i = 0; i < 3; i++)
        printf(" %d,%d", p->at[i].x, p->at[i].y);
    printf(" %d %d\n", p->p, p->q);
}

static struct path make(int n) { return (struct path){.at = {[2] = {n, n + 1}}, .p = n}; }

static int next(void)
{
    static int calls = 10, *where = &calls;
    return ++*where;
}

int main(void)
{
    show(&flat), show(&named);
    printf("%d %g %g %d %d\n", flat.u.i, named.u.d, quarter, tentative, later[1]);
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        printf("%d ", ranges[i]);
    printf("%d %d %d %s %s %d\n", *inside, *member, literal[2], words[1], words[3], !words[2]);
    printf("%d %d %g %g %g %g\n", table[1](4), !table[2], limits[0], limits[1], limits[3], limits[4]);
    printf("%.3s %s %s %d %d %d %d\n", exact, grid[0], grid[1], self == &self, big[7][2], big[8][0], mine);

    for (int round = 0; round < 2; round++) {
        struct point p = {next()};
        struct path local = {"loc", {p, [2] = p}, .q = round}, zero = {0};
        char text[8] = "hi", sized[] = {"sized"};
        int sparse[5] = {[3] = round + 1}, scalar = {6};
        show(&local), show(&zero);
        printf("%s %d %zu %d %d %d\n", text, text[5], sizeof sized, sparse[1], sparse[3], scalar);
        text[5] = sparse[1] = local.p = zero.q = 1;
    }
    struct path copy = make(3);
    copy.at[0] = (struct point){.y = 8};
    show(&copy);
    int *counter = &(int){5};
    ++*counter;
    const int *chosen = *counter > 5 ? (int[]){next(), 2} : (int[]){3, next()};
    printf("%d %d\n", chosen[0], chosen[1]);
    printf("%d %d %d\n", make(7).at[2].y, make(1).p, *counter);

    wchar_t wide[] = L"aé" "z";
    printf("%zu %d %zu %zu %d\n", wcslen(wide), (int)wide[1], sizeof u"😀", strlen("é\u00e9\x41" "b\0c"), "abc"[1]);
    return 0;
}

int later[] = {1, 2};
