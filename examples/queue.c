/* A queue of cells over all devices, with each result as a future. Each cell counts the primes in its range.
 */
#include <clsched/clsched.h>
#include <stdio.h>

enum { CELLS = 10, WIDTH = 10000 };

static const char SOURCE[] = "kernel void primes(global uchar *is_prime, ulong first) {"
                             "    uint n = first + get_global_id(0), d = 2;"
                             "    while (d * d <= n && n % d) d++;"
                             "    is_prime[get_global_id(0)] = n > 1 && d * d > n; }";

int main(void)
{
    clsched_future *cells[CELLS];
    clsched *s = clsched_open(NULL);
    clsched_for(s, CLSCHED_RANGE(.end = CELLS * WIDTH, .step = WIDTH),
                CLSCHED_TASK(.kernel = clsched_kernel_from_source(s, SOURCE, "primes"),
                             CLSCHED_ARGS(CLSCHED_RESULT(WIDTH), CLSCHED_INDEX)),
                cells);
    unsigned char is_prime[WIDTH];
    for (int cell = 0; cell < CELLS && clsched_future_result(cells[cell], is_prime) == 0; cell++) {
        int count = 0;
        for (int i = 0; i < WIDTH; i++)
            count += is_prime[i];
        printf("%d\n", count);
        clsched_future_release(cells[cell]);
    }
    int status = clsched_wait(s);
    if (status)
        fprintf(stderr, "%s\n", clsched_error(s));
    clsched_close(s);
    return status != 0;
}
