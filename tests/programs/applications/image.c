// Image filters: bytes, a histogram, acc_malloc, host_data and a convergence flag.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _OPENACC
#include <openacc.h>
#else
#define acc_malloc malloc
#define acc_free free
#endif

#define W 24
#define H 16
#define CLAMP(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))
static uint8_t image[H][W][3];

static void to_grey(const uint8_t *restrict rgb, uint8_t *restrict grey, unsigned n)
{
#pragma acc kernels deviceptr(rgb, grey)
    for (unsigned i = 0; i < n; i++)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

int main(void)
{
    const int kernel[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    uint8_t *grey = acc_malloc(W * H);
    int label[H][W], next[H][W], changed, rounds = 0, x, y;
    unsigned histogram[8] = {0};
    for (size_t i = 0; i < sizeof image; i++)
        ((uint8_t *)image)[i] = i * i / 37;
#pragma acc data pcopyin(image, kernel) deviceptr(grey) pcopyout(label) pcreate(next)
    {
#pragma acc host_data use_device(image)
        to_grey(&image[0][0][0], grey, W * H);
#pragma acc parallel loop gang reduction(+:histogram[:8])
        for (y = 0; y < H; y++) {
#pragma acc loop vector reduction(+:histogram[:8])
            for (x = 0; x < W; x++) {
                int sum = 0;
#pragma acc cache(kernel[0:3][0:3])
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        sum += kernel[dy + 1][dx + 1] *
                               grey[CLAMP(y + dy, 0, H - 1) * W + CLAMP(x + dx, 0, W - 1)];
                histogram[sum >> 9]++;
                label[y][x] = sum > 2100 ? y * W + x + 1 : 0;
            }
        }
        do {
            changed = 0;
#pragma acc kernels
            {
                for (y = 0; y < H; y++)
                    for (x = 0; x < W; x++) {
                        int best = label[y][x];
                        if (best && x && label[y][x - 1] && label[y][x - 1] < best)
                            best = label[y][x - 1];
                        if (best && y && label[y - 1][x] && label[y - 1][x] < best)
                            best = label[y - 1][x];
                        if ((next[y][x] = best) != label[y][x])
                            changed = 1;
                    }
                for (y = 0; y < H; y++)
                    for (x = 0; x < W; x++)
                        label[y][x] = next[y][x];
            }
        } while (changed && ++rounds < 99);
    }
    long total = 0;
    for (y = 0; y < H * W; y++)
        total += label[y / W][y % W];
    printf("%u %u %d %ld\n", histogram[3], histogram[4], rounds, total);
    acc_free(grey);
}
