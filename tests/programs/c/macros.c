// Macro replacement, conditionals, and the system's macros beside the user's own.
#define _GNU_SOURCE
#include <complex.h>
#undef I
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#define NDEBUG
#include <assert.h>

#define TEXT(...) #__VA_ARGS__
#define SHOW(...) puts(TEXT(__VA_ARGS__))
#define JOIN(a, b) a##b
#define twice(a) a * again
#define again(a) twice(a)
#define self (self + 1)
#define EMPTY
#define CALL(f, ...) f(0, ##__VA_ARGS__) f(1 __VA_OPT__(, ) __VA_ARGS__)
#define ALIAS twice
#define PRAGMA(x) _Pragma(#x)
#define LOOP(v) PRAGMA(acc parallel loop reduction(+:v) num_gangs(GANGS))
#define GANGS 2

#define HAS_GANGS defined(GANGS)
#if INT_MAX > 40000 && HAS_GANGS && defined(EMPTY) && !defined NOTHING && (-1 < 0u) == 0 && 1 << 40 && 'a' == 97
#  if UNKNOWN || __has_include(<no/such/header.h>) || (0 && 1 / 0)
#    error it's not this one
#  elif __has_include(<stdio.h>) && __has_attribute(packed)
#    define CHOSEN "right"
#  else
#    define CHOSEN "wrong"
#  endif
#endif

int main(void)
{
    SHOW(twice(2)(9) self JOIN(x, 1) JOIN(, y) JOIN(z, ) JOIN(+, =) ALIAS(3) ALIAS);
    SHOW(CALL(f) CALL(g, a, (b, c)) "q\n" '"'   spaced/**/out EMPTY CHAR_BIT);
#pragma push_macro("GANGS")
#undef GANGS
#define GANGS 7
    SHOW(GANGS);
#pragma pop_macro("GANGS")
    int sum = 0, I = 3, sp\
lit = __COUNTER__;
    LOOP(sum)
    for (int i = 0; i < 10; i++)
        sum += i * I;
    printf("%s %d %d %d %d\n", CHOSEN, sum, split, __COUNTER__,
#ifdef EMPTY
           MAX(GANGS, 1)
#endif
    );
    assert(undeclared && abort());

    errno = 0;
    strtol("99999999999999999999", NULL, 10);
    printf("%d %" PRId64 " %d %d\n", errno == ERANGE, INT64_MIN, !!isalpha('a'), !!signbit(-0.0f));
    struct stat status;
    struct timeval now = {.tv_sec = 1}, zero = {0};
    stat(".", &status);
    printf("%d %d %d\n", S_ISDIR(status.st_mode), status.st_mtime > 0, timercmp(&now, &zero, >));
    printf("%s %g %d\n", strchrnul("gnu", 'n'), M_SQRT2, isnan(NAN) && isinf(INFINITY));
    struct sigaction action = {.sa_handler = SIG_IGN};
    printf("%d\n", action.sa_handler == SIG_IGN);
    printf("%Lg\n", cbrtl(27) + truncl(0.5L));
    int digraphs<:2:> = <%1, 2%>;
#line 500 "elsewhere.c"
    printf("%s:%d %d\n", __FILE__, __LINE__, digraphs<:1:>);
    return EXIT_SUCCESS;
}
