__global__ void answer(int *out)
{
    *out = ANSWER;
}
