#include "cuda/shader_kernel.h"

#include "cuda/pixel.h"
#include "expr/codegen/device_program.h"

namespace shadecast::cuda {
namespace {

// A stream may be the output too, so its loads are not invariant.
template <class T>
void load_channels(const Address& image, const Pixel& pixel, int channel_count, std::vector<Floats>& values) {
  const Address address = image.advance(pixel.index.handle, channel_count * sizeof(T));
  for (int channel = 0; channel < channel_count; ++channel)
    values.push_back(convert<float>(load_lanes<T>(address + channel * sizeof(T))));
}

}  // namespace

KernelJob prepare_shader(const expr::Program& program, const ShaderInputs& inputs, TableMemory& memory) {
  KernelJob job;
  DataWriter writer(memory);
  writer.append(ImageArguments{{}, inputs.width, inputs.height});
  const size_t streams_offset = writer.append_array(std::span(inputs.streams));
  std::vector<compute::GatherTable> tables;
  tables.reserve(inputs.tables.size());
  for (const DeviceImage& table : inputs.tables)
    tables.push_back({table.data, table.type, {inputs.height, inputs.width}});
  const size_t tables_offset = writer.append_array(std::span<const compute::GatherTable>(tables));
  const size_t program_offset = write_device_program(program, writer, false);
  job.arguments = std::move(writer.bytes);
  job.structure = get_device_structure(program, false) + " shader " + std::to_string(tables.size());
  job.structure += job.fits_constant_memory() ? " constant" : " global";
  for (const DeviceImage& stream : inputs.streams)
    job.structure.append(" ").append(
        std::to_string(static_cast<int>(stream.type) * 100 + stream.channel_count));
  for (const int axis : inputs.counter_axes) job.structure.append(axis == 0 ? " row" : " column");
  job.emit_pixel = [=](const Pixel& pixel) {
    std::vector<Floats> values;
    for (size_t i = 0; i < inputs.streams.size(); ++i) {
      const Record<DeviceImage> stream{{get_arguments() + streams_offset + i * sizeof(DeviceImage)}};
      static constexpr std::array kLoaders{load_channels<float>, load_channels<double>,
                                           load_channels<int32_t>, load_channels<bool>};
      kLoaders[static_cast<int>(inputs.streams[i].type)](stream.get(&DeviceImage::data).address, pixel,
                                                         inputs.streams[i].channel_count, values);
    }
    for (const int axis : inputs.counter_axes)
      values.push_back(convert<float>(axis == 0 ? pixel.row : pixel.column));
    const compute::GatherTableScope scope(get_arguments() + tables_offset);
    pixel.store<float>(0, emit_device_program(program, false, get_arguments() + program_offset, values));
  };
  return job;
}

}  // namespace shadecast::cuda
