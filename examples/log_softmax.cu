/* Turns each cell's four scores into log probabilities. One thread takes one cell. */
__global__ void log_softmax(float *log_weights, const float *scores, int cells)
{
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= cells)
        return;

    const float *score = scores + 4 * cell;
    float top = fmaxf(fmaxf(score[0], score[1]), fmaxf(score[2], score[3]));
    float sum = 0;
    for (int digit = 0; digit < 4; digit++)
        sum += expf(score[digit] - top);

    for (int digit = 0; digit < 4; digit++)
        log_weights[4 * cell + digit] = score[digit] - top - logf(sum);
}
