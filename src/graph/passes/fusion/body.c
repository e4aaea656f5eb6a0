/* The fused kernel has two paths. On the first, each written range is loaded once, handed from
 * stage to stage in registers and stored once. On the second, for launches and threads that the
 * first does not suit, the stages meet in memory. The CPU has a third, which runs a block through
 * one stage at a time.
 *
 * Each stage must be compiled to the arithmetic that it has alone. So it runs under a condition
 * that the compiler cannot decide, and shares no expression with another; and a value or an address
 * reaches it only after a zero that the compiler does not know has been added. */
#include "graph/passes/fusion/source.h"

static size_t argument_count(const ws_fusion_layout *layout, size_t stage)
{
    return layout->stages[stage]->launch.arg_count;
}

static void write_parameters(const ws_fusion_layout *layout, ws_text *code)
{
    ws_text_print(code, "__ws::size __ws_threads, unsigned __ws_zero, unsigned __ws_stages");
    for (size_t range = 0; range < layout->ranges.count; range++)
        ws_text_print(code, ",\n    char *__ws_range%zu, __ws::size __ws_bytes%zu", range, range);
    for (size_t count = 0; count < layout->counts.count; count++)
        ws_text_print(code, ",\n    %s __ws_count%zu",
                      layout->counts.items[count].size == sizeof(uint32_t) ? "unsigned"
                                                                           : "__ws::size",
                      count);

    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        for (size_t index = 0; index < argument_count(layout, stage); index++)
            if (ws_route_of(layout, stage, index).kind == WS_ROUTE_OWN)
                ws_text_print(code, ",\n    __WS_TYPE(%zu, %zu) __ws_own%zu_%zu", stage, index,
                              stage, index);
    }
}

static void write_types(const ws_fusion_layout *layout, ws_text *code)
{
    for (size_t range = 0; range < layout->ranges.count; range++)
        ws_text_print(code, "    typedef __WS_ELEMENT(%u, %u) __ws_element%zu;\n",
                      layout->ranges.items[range].stage, layout->ranges.items[range].argument,
                      range);

    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        for (size_t index = 0; index < argument_count(layout, stage); index++) {
            ws_route route = ws_route_of(layout, stage, index);
            if (route.kind == WS_ROUTE_RANGE)
                ws_text_print(
                    code,
                    "    static_assert(sizeof(__WS_ELEMENT(%zu, %zu)) == sizeof(__ws_element%u),"
                    " \"they give one range elements of different sizes\");\n",
                    stage, index, route.index);
        }
    }
}

static void write_call(const ws_fusion_layout *layout, size_t stage, bool in_registers,
                       ws_text *code)
{
    ws_text_print(code, "__ws_stage%zu(", stage);
    for (size_t index = 0; index < argument_count(layout, stage); index++) {
        ws_route route = ws_route_of(layout, stage, index);
        ws_text_print(code, "%s", index ? ", " : "");
        if (route.kind == WS_ROUTE_OWN)
            ws_text_print(code, "__ws_own%zu_%zu", stage, index);
        else if (route.kind == WS_ROUTE_COUNT)
            ws_text_print(code, "__ws::copy<__WS_TYPE(%zu, %zu)>(&__ws_count%u).value", stage,
                          index, route.index);
        else if (in_registers)
            ws_text_print(code, "__WS_ARRAY(%zu, %zu, %u)", stage, index, route.index);
        else
            ws_text_print(code, "(__WS_TYPE(%zu, %zu))__ws_range%u", stage, index, route.index);
    }
    ws_text_print(code, ");\n");
}

static bool uses(const ws_fusion_layout *layout, size_t stage, size_t range)
{
    for (size_t index = 0; index < argument_count(layout, stage); index++) {
        ws_route route = ws_route_of(layout, stage, index);
        if (route.kind == WS_ROUTE_RANGE && route.index == range)
            return true;
    }
    return false;
}

static void write_stage_in_registers(const ws_fusion_layout *layout, size_t stage, ws_text *code)
{
    ws_text_print(code, "        if (__ws_stages & 1u << %zu) {\n", stage);
    for (size_t range = 0; range < layout->ranges.count; range++) {
        if (!uses(layout, stage, range))
            continue;
        if (layout->ranges.items[range].stage != stage)
            ws_text_print(code, "            __ws_cell%zu.hide(__ws_zero);\n", range);
        ws_text_print(code, "            __WS_VIEW(%zu);\n", range);
    }

    ws_text_print(code, "            ");
    write_call(layout, stage, true, code);
    for (size_t range = 0; range < layout->ranges.count; range++)
        if (uses(layout, stage, range))
            ws_text_print(code, "            __WS_SAVE(%zu);\n", range);
    ws_text_print(code, "        }\n");
}

/* Only threads that have an element take it, so the stages' own tests of the counts fall away. */
static void write_path_in_registers(const ws_fusion_layout *layout, ws_text *code)
{
    ws_text_print(code, "    const unsigned __ws_index = blockIdx.x * blockDim.x + threadIdx.x;\n"
                        "    if (__ws_threads");
    for (size_t range = 0; range < layout->ranges.count; range++)
        ws_text_print(code,
                      "\n        && __ws::cell<__ws_element%zu>::suits(__ws_bytes%zu, "
                      "__ws_threads, __ws_index)",
                      range, range);
    for (size_t count = 0; count < layout->counts.count; count++)
        ws_text_print(code, "\n        && __ws::is_below(__ws_index, __ws_count%zu)", count);
    ws_text_print(code, ") {\n");

    for (size_t range = 0; range < layout->ranges.count; range++)
        ws_text_print(
            code,
            "        __ws::cell<__ws_element%zu> __ws_cell%zu(__ws_range%zu, __ws_index, %d);\n",
            range, range, range, layout->ranges.items[range].is_read);
    for (size_t stage = 0; stage < layout->stage_count; stage++)
        write_stage_in_registers(layout, stage, code);
    for (size_t range = 0; range < layout->ranges.count; range++)
        ws_text_print(code, "        __ws_cell%zu.store(%d);\n", range,
                      layout->ranges.items[range].is_read);
    ws_text_print(code, "        return;\n    }\n");
}

static void write_path_in_memory(const ws_fusion_layout *layout, ws_text *code)
{
    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        for (size_t range = 0; range < layout->ranges.count; range++)
            if (uses(layout, stage, range))
                ws_text_print(code, "    __ws_range%zu += __ws_zero;\n", range);
        ws_text_print(code, "    if (__ws_stages & 1u << %zu)\n        ", stage);
        write_call(layout, stage, false, code);
    }
}

/* With __WS_AS_ON_A_GPU defined, the CPU takes a GPU's paths, to test them. */
static void write_path_by_blocks(const ws_fusion_layout *layout, ws_text *code)
{
    ws_text_print(code, "#if defined(__WARMSTART_CPU__) && !defined(__WS_AS_ON_A_GPU)\n"
                        "    if (threadIdx.x == 0)\n        __ws::run_stages(");
    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        ws_text_print(code, "%s[=] { ", stage ? "            , " : "");
        write_call(layout, stage, false, code);
        ws_text_print(code, "            }\n");
    }
    ws_text_print(code, "        );\n    return;\n#endif\n");
}

void ws_fusion_write_body(const ws_fusion_layout *layout, const char *entry, bool in_registers,
                          ws_text *code)
{
    ws_text_print(code, "extern \"C\" __global__ void %s(", entry);
    write_parameters(layout, code);
    ws_text_print(code, ")\n{\n");
    write_types(layout, code);
    if (in_registers) {
        write_path_by_blocks(layout, code);
        write_path_in_registers(layout, code);
    }
    write_path_in_memory(layout, code);
    ws_text_print(code, "}\n");
}
