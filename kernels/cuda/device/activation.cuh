/* The activation functions. */
#ifndef LL_KERNELS_CUDA_DEVICE_ACTIVATION_CUH
#define LL_KERNELS_CUDA_DEVICE_ACTIVATION_CUH

#include "kernels/cuda/device/elements.cuh"

/* Where the exponential overflows, the quotient is a clean zero. */
__device__ inline float times_sigmoid(float x, float argument)
{
    return x / (1 + expf(-argument));
}

/* Unlike fminf and fmaxf, these keep a NaN. */
__device__ inline float at_most(float x, float limit)
{
    return x > limit ? limit : x;
}

__device__ inline float at_least(float x, float limit)
{
    return x < limit ? limit : x;
}

/* The operation's function of x, gating `factor`. */
__device__ inline float activate(const ll_op &op, float x, float factor)
{
    constexpr float TWICE_ROOT_OF_2_OVER_PI = 1.5957691216F, CUBIC = 0.044715F, ROOT_OF_HALF = 0.70710678119F;
    constexpr float SWIGLU_STEEPNESS = 1.702F;
    switch (op.activation) {
    case LL_SILU:
        return times_sigmoid(x, x) * factor;
    case LL_GELU_TANH: /* (1 + tanh(u)) / 2 is sigmoid(2 u) */
        return times_sigmoid(x, TWICE_ROOT_OF_2_OVER_PI * (x + CUBIC * x * x * x)) * factor;
    case LL_GELU_ERF:
        return x * 0.5F * (1 + erff(x * ROOT_OF_HALF)) * factor;
    case LL_RELU:
        return at_least(x, 0) * factor;
    case LL_RELU_SQUARED:
        return at_least(x, 0) * x * factor;
    case LL_SIGMOID:
        return times_sigmoid(1, x) * factor;
    case LL_CLAMPED_SWIGLU:
        x = at_most(x, op.limit);
        return times_sigmoid(x, SWIGLU_STEEPNESS * x) * (at_least(at_most(factor, op.limit), -op.limit) + 1);
    }
    return NAN;
}

/* A limit of 0 is none. */
__device__ inline float capped(float x, float limit)
{
    return limit > 0 ? limit * tanhf(x / limit) : x;
}

#endif
