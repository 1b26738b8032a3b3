/* The rules of a product, and its result. */
#include "tests/cuda/runtime/product.hpp"

#include <cuda_fp8.h>
#include <vector>

extern "C" {
#include "ops/half.h"
}

using namespace emulator;

namespace
{

ll_format format_of(uint32_t type)
{
    return type == CUDA_R_32F ? LL_F32 : type == CUDA_R_16F ? LL_F16 : LL_BF16;
}

float element(const void *data, uint32_t type, size_t index)
{
    if (type == CUDA_R_8F_E4M3)
        return float(static_cast<const __nv_fp8_e4m3 *>(data)[index]);
    return ll_load(data, format_of(type), index);
}

/* The stored columns, or rows, each contiguous. */
std::vector<float> lines_of(const matrix &m, const void *data, bool columns)
{
    std::vector<float> lines(m.rows * m.columns);
    for (size_t column = 0; column < m.columns; column++)
        for (size_t row = 0; row < m.rows; row++)
            lines[columns ? column * m.rows + row : row * m.columns + column] =
                element(data, m.type, column * size_t(m.leading) + row);
    return lines;
}

template <typename Get, typename Descriptor, typename Attribute, typename Value>
bool read(Get get, Descriptor descriptor, Attribute attribute, Value &value)
{
    size_t written = 0;
    return get(descriptor, attribute, &value, sizeof value, &written) == CUBLAS_STATUS_SUCCESS;
}

bool read_matrix(cublasLtMatrixLayout_t layout, matrix &m)
{
    const auto get = cublasLtMatrixLayoutGetAttribute;
    int32_t order = 0;
    return read(get, layout, CUBLASLT_MATRIX_LAYOUT_TYPE, m.type) &&
           read(get, layout, CUBLASLT_MATRIX_LAYOUT_ROWS, m.rows) &&
           read(get, layout, CUBLASLT_MATRIX_LAYOUT_COLS, m.columns) &&
           read(get, layout, CUBLASLT_MATRIX_LAYOUT_LD, m.leading) &&
           read(get, layout, CUBLASLT_MATRIX_LAYOUT_ORDER, order) && order == CUBLASLT_ORDER_COL;
}

} // namespace

bool emulator::read_product(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                            cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t d, product &p, const void *&bias)
{
    const auto get = cublasLtMatmulDescGetAttribute;
    uint32_t epilogue = 0;
    p = {};
    const bool whole = read_matrix(a, p.a) && read_matrix(b, p.b) && read_matrix(d, p.d) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_TRANSA, p.a.transposed) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_TRANSB, p.b.transposed) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, p.compute_type) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE, p.scale_type) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue) &&
                       read(get, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    p.has_bias = epilogue == CUBLASLT_EPILOGUE_BIAS;
    return whole && (p.has_bias || epilogue == CUBLASLT_EPILOGUE_DEFAULT);
}

size_t matrix::element_bytes() const
{
    return type == CUDA_R_32F ? 4 : type == CUDA_R_8F_E4M3 ? 1 : 2;
}

size_t matrix::bytes() const
{
    return ((columns - 1) * size_t(leading) + rows) * element_bytes();
}

const char *product::contradiction() const
{
    for (const matrix &m : {a, b, d})
        if (m.rows == 0 || m.columns == 0 || m.leading < int64_t(m.rows))
            return "a matrix is empty, or its leading dimension is less than its rows";
    if ((a.transposed ? a.columns : a.rows) != d.rows || (b.transposed ? b.rows : b.columns) != d.columns ||
        (a.transposed ? a.rows : a.columns) != (b.transposed ? b.columns : b.rows))
        return "the shapes do not agree";
    if (compute_type != CUBLAS_COMPUTE_32F || scale_type != CUDA_R_32F)
        return "the double computes and scales in f32 only";
    return nullptr;
}

bool product::is_supported(uint64_t sm) const
{
    if (a.type != b.type)
        return false;
    if (a.type != CUDA_R_8F_E4M3)
        return d.type == a.type || d.type == CUDA_R_32F;
    for (const matrix &m : {a, b, d})
        if (m.rows * m.element_bytes() % 16 != 0 || size_t(m.leading) * m.element_bytes() % 16 != 0)
            return false;
    return sm >= 89 && a.transposed && !b.transposed && d.type != CUDA_R_8F_E4M3;
}

void product::compute(float beta, const void *a_data, const void *b_data, const void *bias,
                      void *d_data) const
{
    const size_t depth = a.transposed ? a.rows : a.columns;
    const std::vector<float> left = lines_of(a, a_data, a.transposed),
                             right = lines_of(b, b_data, !b.transposed);
    const uint32_t bias_type =
        a.type == CUDA_R_8F_E4M3 && d.type == CUDA_R_32F ? uint32_t{CUDA_R_16BF} : d.type;
    for (size_t column = 0; column < d.columns; column++)
        for (size_t row = 0; row < d.rows; row++) {
            float sum = beta == 0 ? 0 : beta * element(d_data, d.type, column * size_t(d.leading) + row);
            for (size_t k = 0; k < depth; k++)
                sum += left[row * depth + k] * right[column * depth + k];
            ll_store(d_data, format_of(d.type), column * size_t(d.leading) + row,
                     sum + (has_bias ? element(bias, bias_type, row) : 0));
        }
}
