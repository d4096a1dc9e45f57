# cmake -B build -Dvkgen_DIR="$(vkgen --cmake-dir)" && cmake --build build && build/runtime
cmake_minimum_required(VERSION 3.21)
project(runtime C)

find_package(Vulkan REQUIRED)
find_package(vkgen CONFIG REQUIRED)

# Only the kernels that this program can reach.
vkgen_add_library(kernels PROJECT .
  FILTER dtype=f32 op=add,mean,rsqrt,mul --or dtype=f32 family=permute,copy --or dtype=f32 out_dtype=f32 family=convert)

add_executable(runtime main.c gpu.c)
target_link_libraries(runtime PRIVATE kernels Vulkan::Vulkan $<$<BOOL:${UNIX}>:m>)
