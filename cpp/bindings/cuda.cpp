// Kernel jobs for CUDA and its emulator. Python owns the driver, and lends the core a function that uploads.
#include <pybind11/stl.h>

#include <map>

#include "bindings/bindings.h"
#include "cuda/frame_kernel.h"
#include "cuda/shader_kernel.h"
#include "cuda/shadow_kernels.h"

namespace shadecast::bindings {
namespace {

using cuda::DeviceScene;
using cuda::KernelJob;
using expr::codegen::TableBytes;

// The GIL guards its entries.
class DeviceMemory final : public expr::codegen::TableMemory {
 public:
  explicit DeviceMemory(py::function upload) : upload_(std::move(upload)) {}

  const void* get_address(const std::shared_ptr<const void>& owner, const void* key,
                          const std::function<TableBytes()>& build) override {
    {
      const py::gil_scoped_acquire gil;
      if (const Entry* entry = find_entry(key)) return entry->address;
    }
    const TableBytes table = build();
    const py::gil_scoped_acquire gil;
    py::object buffer = upload_(py::memoryview::from_memory(table.bytes.data(), std::ssize(table.bytes)));
    const auto* address = std::bit_cast<const void*>(buffer.attr("address").cast<uintptr_t>());
    if (const Entry* entry = find_entry(key)) return entry->address;  // another thread uploaded it meanwhile
    const Entry replaced = std::exchange(entries_[key], {owner, std::move(buffer), address});
    return address;
  }

  void free_unused() {
    std::vector<py::object> unused;  // freeing them may release the GIL
    std::erase_if(entries_, [&](const auto& item) {
      const bool expired = item.second.owner.expired();
      if (expired) unused.push_back(item.second.buffer);
      return expired;
    });
  }

 private:
  struct Entry {
    std::weak_ptr<const void> owner;
    py::object buffer;
    const void* address = nullptr;
  };

  const Entry* find_entry(const void* key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() || found->second.owner.expired() ? nullptr : &found->second;
  }

  py::function upload_;
  std::map<const void*, Entry> entries_;
};

// The address, the dtype's name and the shape.
using ImageDescription = std::tuple<uintptr_t, std::string, std::vector<int>>;

std::vector<cuda::DeviceImage> to_images(const std::vector<ImageDescription>& descriptions) {
  using enum compute::ElementType;
  const std::map<std::string, compute::ElementType> types{
      {"float32", kFloat32}, {"float64", kFloat64}, {"int32", kInt32}, {"bool", kBool}};
  std::vector<cuda::DeviceImage> images;
  images.reserve(descriptions.size());
  for (const auto& [address, dtype, shape] : descriptions)
    images.push_back(
        {std::bit_cast<const std::byte*>(address), types.at(dtype), shape.size() > 2 ? shape[2] : 1});
  return images;
}

KernelJob prepare_shader(const std::shared_ptr<expr::Tape>& tape, const expr::Parameters& parameters,
                         const std::vector<ImageDescription>& streams, const std::vector<int>& counter_axes,
                         const std::vector<ImageDescription>& tables, int width, int height,
                         DeviceMemory& memory) {
  return cuda::prepare_shader(expr::Program(tape, parameters),
                              {to_images(streams), counter_axes, to_images(tables), width, height}, memory);
}

}  // namespace

void bind_cuda(py::module_ module) {
  using Interruptible = py::call_guard<NativeWork>;
  py::class_<DeviceMemory, std::shared_ptr<DeviceMemory>>(module, "DeviceMemory")
      .def(py::init<py::function>())
      .def("free_unused", &DeviceMemory::free_unused);
  py::class_<DeviceScene, std::shared_ptr<DeviceScene>>(module, "DeviceScene")
      .def(py::init([](const std::shared_ptr<Scene>& scene, const std::shared_ptr<Palette>& palette,
                       const std::shared_ptr<DeviceMemory>& memory) {
        const NativeWork work;
        return std::make_shared<DeviceScene>(scene, palette, memory);
      }))
      .def_property_readonly("program_count", [](const DeviceScene& self) { return self.group_uses.size(); });
  py::class_<KernelJob>(module, "KernelJob")
      .def_property_readonly("structure", [](const KernelJob& self) { return py::bytes(self.structure); })
      .def_property_readonly("arguments",
                             [](const KernelJob& self) {
                               return py::bytes(reinterpret_cast<const char*>(self.arguments.data()),
                                                self.arguments.size());
                             })
      .def_property_readonly("block_count", &KernelJob::count_blocks)
      .def_readonly("cost", &KernelJob::cost)
      .def("emit_module", &KernelJob::emit_module, Interruptible());
  module.def("prepare_frame", &cuda::prepare_frame, Interruptible());
  module.def("prepare_depths", &cuda::prepare_depths, Interruptible());
  module.def("prepare_floor", &cuda::prepare_floor, Interruptible());
  module.def("prepare_shader", &prepare_shader, Interruptible());
  module.def("run_on_host", [](uintptr_t kernel, const std::string& arguments, int64_t block_count) {
    const NativeWork work;
    cuda::run_on_host(kernel, arguments.data(),
                      block_count);  // the string's heap block is aligned to 16 bytes
  });
}

}  // namespace shadecast::bindings
