/* The integer and boolean operations that SPIR-V allows on specialisation constants. */
#include "backend/vulkan/spirv/module.h"

static int64_t as_signed(ws_spv_value value)
{
    uint64_t sign = (uint64_t)1 << (value.width - 1);
    return (int64_t)((value.bits ^ sign) - sign);
}

static ws_status divide(SpvOp op, ws_spv_value left, ws_spv_value right, uint64_t *result)
{
    if (right.bits == 0)
        return ws_fail(WS_INVALID, "a constant is divided by zero");

    int64_t a = as_signed(left);
    int64_t b = as_signed(right);
    if (op == SpvOpUDiv || op == SpvOpUMod)
        *result = op == SpvOpUDiv ? left.bits / right.bits : left.bits % right.bits;
    else if (b == -1) /* The least number overflows in C. */
        *result = op == SpvOpSDiv ? -left.bits : 0;
    else if (op == SpvOpSDiv)
        *result = (uint64_t)(a / b);
    else /* OpSRem has the sign of the dividend, and OpSMod that of the divisor. */
        *result = (uint64_t)(a % b + (op == SpvOpSMod && a % b && (a < 0) != (b < 0) ? b : 0));
    return WS_OK;
}

/* A shift by the width or more may give any value. */
static uint64_t shift(SpvOp op, ws_spv_value value, uint64_t count)
{
    count %= value.width;
    if (op == SpvOpShiftLeftLogical)
        return value.bits << count;

    bool fills = op == SpvOpShiftRightArithmetic && as_signed(value) < 0;
    return fills ? ~(~(uint64_t)as_signed(value) >> count) : value.bits >> count;
}

ws_status ws_spv_fold(SpvOp op, const ws_spv_value operands[3], uint64_t *result)
{
    uint64_t a = operands[0].bits;
    uint64_t b = operands[1].bits;
    int64_t signed_a = as_signed(operands[0]);
    int64_t signed_b = as_signed(operands[1]);

#define GIVES(value)                                                                               \
    *result = (uint64_t)(value);                                                                   \
    return WS_OK

    switch (op) {
    case SpvOpSConvert:
        GIVES(signed_a);
    case SpvOpUConvert:
        GIVES(a);
    case SpvOpSNegate:
        GIVES(-a);
    case SpvOpNot:
    case SpvOpLogicalNot:
        GIVES(~a);
    case SpvOpIAdd:
        GIVES(a + b);
    case SpvOpISub:
        GIVES(a - b);
    case SpvOpIMul:
        GIVES(a * b);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        GIVES(a | b);
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        GIVES(a & b);
    case SpvOpBitwiseXor:
        GIVES(a ^ b);
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        GIVES(a == b);
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        GIVES(a != b);
    case SpvOpULessThan:
        GIVES(a < b);
    case SpvOpULessThanEqual:
        GIVES(a <= b);
    case SpvOpUGreaterThan:
        GIVES(a > b);
    case SpvOpUGreaterThanEqual:
        GIVES(a >= b);
    case SpvOpSLessThan:
        GIVES(signed_a < signed_b);
    case SpvOpSLessThanEqual:
        GIVES(signed_a <= signed_b);
    case SpvOpSGreaterThan:
        GIVES(signed_a > signed_b);
    case SpvOpSGreaterThanEqual:
        GIVES(signed_a >= signed_b);
    case SpvOpSelect:
        GIVES(a ? b : operands[2].bits);
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        GIVES(shift(op, operands[0], b));
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide(op, operands[0], operands[1], result);
    default:
        return WS_UNSUPPORTED;
    }
}
