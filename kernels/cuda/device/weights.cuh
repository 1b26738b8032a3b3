/* A matrix of weights in each format, as the GEMV and the GEMM read it. A new format is a struct like these,
 * and a case in with_weights. */
#ifndef LL_KERNELS_CUDA_DEVICE_WEIGHTS_CUH
#define LL_KERNELS_CUDA_DEVICE_WEIGHTS_CUH

#include <cuda_fp8.h>

#include "kernels/cuda/device/launch.cuh"

struct fp8 {
    using code = uint8_t;
    static constexpr float LARGEST = 448;
    static __device__ float widen(code bits)
    {
        return __half2float(__half(__nv_cvt_fp8_to_halfraw(bits, __NV_E4M3)));
    }
    static __device__ code narrow(float value)
    {
        return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, __NV_E4M3);
    }
};

template <typename Encoding> struct plain_weights {
    using raw = encoded<Encoding>; /* has a widen() */

    const typename Encoding::code *codes;
    uint32_t rows, width;

    __device__ plain_weights(const void *start, uint32_t its_rows, uint32_t its_width)
        : codes(static_cast<const typename Encoding::code *>(start)), rows(its_rows), width(its_width)
    {
    }

    __device__ const void *address(size_t row, uint32_t column) const
    {
        return codes + row * width + column;
    }

    /* A whole, aligned pack. It is read once, so it is the first to leave the caches. */
    __device__ raw stream(uint32_t row, uint32_t column) const
    {
        raw result;
#pragma unroll
        for (uint32_t i = 0; i < raw::VECTORS; i++)
            result.vectors[i] = __ldcs(static_cast<const typename raw::vector *>(address(row, column)) + i);
        return result;
    }

    /* Any pack that starts inside the row. */
    __device__ pack load(uint32_t row, uint32_t column) const
    {
        return load_pack<Encoding>(address(row, column), width - column);
    }

    /* What a row's finished sum is multiplied by. */
    __device__ float scale(uint32_t) const
    {
        return 1;
    }
};

/* The elements, and then an f32 for each row. */
template <typename Encoding> struct row_scaled_weights : plain_weights<Encoding> {
    using plain_weights<Encoding>::plain_weights;

    __device__ float scale(uint32_t row) const
    {
        return static_cast<const float *>(this->address(this->rows, 0))[row];
    }
};

template <typename Weights> struct weights_tag {
    using type = Weights;
};

template <typename Action> ll_status with_weights(ll_format format, Action action)
{
    switch (format) {
    case LL_F32:
        return action(weights_tag<plain_weights<f32>>());
    case LL_F16:
        return action(weights_tag<plain_weights<f16>>());
    case LL_FP8:
        return action(weights_tag<row_scaled_weights<fp8>>());
    default:
        return action(weights_tag<plain_weights<bf16>>());
    }
}

#endif
