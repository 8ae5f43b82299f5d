// The polynomial approximation of Abramowitz and Stegun, 26.2.17.
__device__ float normalDistribution(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  const float series =
      k * (0.31938153f +
           k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * expf(-0.5f * d * d) * series;
  return d > 0 ? 1.0f - tail : tail;
}

extern "C" __global__ void black_scholes(int n, const float* prices, const float* strikes,
                                         const float* years, float* calls, float* puts, float rate,
                                         float volatility) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) {
    return;
  }
  const float price = prices[i];
  const float strike = strikes[i];
  const float time = years[i];
  const float spread = volatility * sqrtf(time);
  const float d1 = (logf(price / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
  const float p1 = normalDistribution(d1);
  const float p2 = normalDistribution(d1 - spread);
  const float discounted = strike * expf(-rate * time);
  calls[i] = price * p1 - discounted * p2;
  puts[i] = discounted * (1.0f - p2) - price * (1.0f - p1);
}
