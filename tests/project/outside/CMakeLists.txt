# A project that knows warmstart only as an installed package.
cmake_minimum_required(VERSION 3.20)
project(outside LANGUAGES C CXX)

find_package(warmstart 0.1 REQUIRED)

add_executable(c_shared use.c)
target_link_libraries(c_shared PRIVATE warmstart::warmstart)
add_executable(c_static use.c)
target_link_libraries(c_static PRIVATE warmstart::static)

add_executable(cpp_shared embedded.cpp)
target_link_libraries(cpp_shared PRIVATE warmstart::warmstart)
warmstart_embed_kernels(cpp_shared answer.cu DEFINES ANSWER=42)
add_executable(cpp_static embedded.cpp)
target_link_libraries(cpp_static PRIVATE warmstart::static)
warmstart_embed_kernels(cpp_static answer.cu DEFINES ANSWER=42)
