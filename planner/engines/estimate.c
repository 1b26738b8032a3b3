/* Arithmetic on ranges. */
#include "planner/engines/estimate.h"

#include <math.h>

#include "base/text.h"

const char *ll_basis_name(ll_basis basis)
{
    static const char *const names[] = {
        [LL_EXACT] = "exact", [LL_CALIBRATED] = "calibrated", [LL_ASSUMED] = "assumed"};
    return names[basis];
}

static ll_basis weaker(ll_basis a, ll_basis b)
{
    return a > b ? a : b;
}

ll_estimate ll_exactly(double value)
{
    return (ll_estimate){value, value, value, LL_EXACT};
}

ll_estimate ll_about(double value, double spread, ll_basis basis)
{
    return value > 0 ? (ll_estimate){value, value * (1 - spread), value * (1 + spread), basis}
                     : ll_exactly(0);
}

ll_estimate ll_at_best(ll_estimate a, ll_basis basis)
{
    return (ll_estimate){a.value, a.low, a.high, a.low < a.high ? weaker(a.basis, basis) : a.basis};
}

ll_estimate ll_plus(ll_estimate a, ll_estimate b)
{
    return (ll_estimate){a.value + b.value, a.low + b.low, a.high + b.high, weaker(a.basis, b.basis)};
}

ll_estimate ll_minus(ll_estimate a, ll_estimate b)
{
    return ll_plus(a, ll_times(b, -1));
}

/* An operand that never wins leaves no mark. */
ll_estimate ll_larger(ll_estimate a, ll_estimate b)
{
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? b : a;
    return (ll_estimate){fmax(a.value, b.value), fmax(a.low, b.low), fmax(a.high, b.high),
                         weaker(a.basis, b.basis)};
}

ll_estimate ll_smaller(ll_estimate a, ll_estimate b)
{
    return ll_times(ll_larger(ll_times(a, -1), ll_times(b, -1)), -1);
}

ll_estimate ll_times(ll_estimate a, double factor)
{
    double one = a.low * factor;
    double other = a.high * factor;
    return (ll_estimate){a.value * factor, fmin(one, other), fmax(one, other), a.basis};
}

ll_estimate ll_moved_to(ll_estimate a, double value)
{
    return (ll_estimate){value, fdim(value, a.value - a.low), value + (a.high - a.value), a.basis};
}

uint64_t ll_whole_part(double value)
{
    return (uint64_t)fmin(fmax(value, 0), 0x1p63);
}

ll_shown ll_show_signed_bytes(double bytes)
{
    ll_shown shown = {""};
    ll_append(shown.text, sizeof shown.text, "%s%s", bytes <= -1 ? "-" : "",
              ll_show_bytes(ll_whole_part(fabs(bytes))).text);
    return shown;
}
