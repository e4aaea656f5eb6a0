// Reads three sums at once, and dawdles before it writes its own.
extern "C" __global__ void sum(int *sums, int own, int first, int second, int third, int ticks)
{
    int total = 1 + sums[first] + sums[second] + sums[third];
    for (long long start = clock64(); clock64() - start < ticks * 10;) {
    }
    sums[own] = total % 1000003;
}
