cmake_minimum_required(VERSION 3.22)
project(shadecast LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

macro(find_or_explain package debian conda)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(SEND_ERROR "${package} was not found. Install it with one of:\n"
                       "  sudo apt-get install ${debian}\n"
                       "  conda install -c conda-forge ${conda}")
    set(library_missing ON)
  endif()
endmacro()

find_or_explain(TBB libtbb-dev tbb-devel)
find_or_explain(embree libembree-dev embree)
find_or_explain(Eigen3 libeigen3-dev eigen)
find_or_explain(hwy libhwy-dev libhwy)
if(library_missing)
  return()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_include_directories(_core PRIVATE cpp)
target_compile_definitions(_core PRIVATE SHADECAST_EMBREE_MAJOR=${EMBREE_VERSION_MAJOR})
target_link_libraries(_core PRIVATE embree TBB::tbb Eigen3::Eigen hwy::hwy)
if(CMAKE_SYSTEM_NAME STREQUAL Linux) # see cpp/bindings/exiting.cpp
  target_link_options(_core PRIVATE LINKER:--wrap=PyEval_RestoreThread,--wrap=PyEval_AcquireThread)
endif()

# Open3D's wheel loads an old oneTBB under the usual name, and an Embree built on a new one cannot start with that.
# This puts ours ahead of it, for this module's libraries alone.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND TBB_VERSION VERSION_GREATER_EQUAL 2021.13)
  target_link_options(_core PRIVATE LINKER:--auxiliary=$<TARGET_FILE:TBB::tbb>)
endif()

# Neither errno nor floating-point traps are read, and both keep loops from being vectorised.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O3> -fopenmp-simd -fno-math-errno -fno-trapping-math
                                     -Wall -Wextra -Wpedantic -Wshadow)
# Native code must round as the interpreter does, so the compiler may fuse nothing there by itself.
set_source_files_properties(
  cpp/expr/interpreter/values.cpp
  cpp/expr/interpreter/duals.cpp
  cpp/expr/interpreter/intervals.cpp
  cpp/expr/interpreter/doubles.cpp
  cpp/expr/interpreter/lookups.cpp
  cpp/texture/texture.cpp
  cpp/scene/ray_transform.cpp
  cpp/scene/tile_rays.cpp
  cpp/sdf/march/hit_refinement.cpp
  cpp/sdf/march/march.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# Highway 1.0.3 has no SSE2 target, and its scalar fallback rounds an infinite double to the largest float.
if(hwy_VERSION VERSION_LESS 1.0.4 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(_core PRIVATE -mssse3)
endif()
if(SHADECAST_WERROR)
  target_compile_options(_core PRIVATE -Werror)
endif()

install(TARGETS _core DESTINATION shadecast)
