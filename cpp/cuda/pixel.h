// The pixel that a thread works on, and its elements in the launch's arrays.
#pragma once

#include "cuda/kernel_job.h"
#include "geometry/emitted_rays.h"

namespace shadecast::cuda {

using namespace shadecast::emitted;

struct Pixel {
  Ints column, row;
  Longs index;  // in C order

  // Of the pixel's first channel in array number `array` of ImageArguments.
  Address locate(int array, int64_t bytes_per_pixel) const {
    const auto arrays = Record<ImageArguments>{{get_arguments()}}.at(&ImageArguments::arrays);
    return arrays[array].get().address.advance(index.handle, bytes_per_pixel);
  }

  template <class T>
  void store(int array, const std::vector<ValueOf<T>>& channels) const {
    const Address address = locate(array, channels.size() * sizeof(T));
    for (size_t i = 0; i < channels.size(); ++i) store_lanes<T>(address + i * sizeof(T), channels[i]);
  }
};

}  // namespace shadecast::cuda
