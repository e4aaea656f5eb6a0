#version 450
// Valid modules that cannot be launched, one for each macro.
#extension GL_EXT_buffer_reference : enable
#extension GL_ARB_shader_clock : enable

layout(local_size_x = 1) in;

#if defined(other_set)
layout(set = 1, binding = 0) buffer Far { int value; };
#elif defined(buffer_array)
layout(binding = 0) buffer Many { int number; } many[2];
#define value many[1].number
#elif defined(high_binding)
layout(binding = 64) buffer High { int value; };
#else
layout(binding = 0) buffer Result { int value; };
#endif

#if defined(image)
layout(binding = 1, r32i) readonly uniform iimage2D picture;
#define SOURCE imageLoad(picture, ivec2(0)).x
#elif defined(address)
layout(buffer_reference) buffer Pointer { int number; };
layout(push_constant) uniform Scalars { Pointer pointer; };
#define SOURCE pointer.number
#elif defined(many_scalars)
layout(push_constant) uniform Scalars { int numbers[1025]; };
#define SOURCE numbers[1024]
#elif defined(two_kinds)
layout(binding = 0) uniform Same { int number; };
#define SOURCE number
#elif defined(clock)
#define SOURCE int(clock2x32ARB().x)
#else
#define SOURCE 1
#endif

void main()
{
    value = SOURCE;
}
