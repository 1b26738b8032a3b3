/* Whole matrices in any format. */
#include "tests/support/encode.h"

#include "base/array.h"
#include "tests/support/test.h"

ll_distortion test_encode(void *to, ll_format format, const float *weights, size_t rows, size_t columns)
{
    ll_encoded_layout layout = ll_encoded_layout_of(format, rows, columns, 1, 0);
    ll_tile tile = {weights, LL_F32, rows, columns};
    ll_distortion distortion = {0};
    bool has_factor = ll_format_scaling(format, columns).has_factor;
    float peak = 0;
    if (has_factor) {
        ll_survey(&tile, format, &peak);
        float factor = 1 / ll_nvfp4_divisor(peak);
        memcpy((char *)to + layout.factor, &factor, sizeof factor);
    }
    void *scales = ll_array(layout.factor - layout.scales, 1);
    REQUIRE(scales);
    ll_encode(&tile, format, has_factor ? &peak : NULL, to, scales, &distortion);
    memcpy((char *)to + layout.scales, scales, layout.factor - layout.scales);
    free(scales);
    return distortion;
}
