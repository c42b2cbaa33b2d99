// Packs the numbers that emitted code reads, so that new numbers need no new code.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace shadecast::expr::codegen {

// A large array that emitted code reads. `storage` keeps a temporary one alive until it is uploaded.
struct TableBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> storage{};
};

template <class T>
TableBytes make_temporary_table(std::vector<T> elements) {
  const auto storage = std::make_shared<const std::vector<T>>(std::move(elements));
  return {std::as_bytes(std::span(*storage)), storage};
}

// Where emitted code finds tables. This base class is the host, which reads them in place, and so takes no
// temporary ones.
class TableMemory {
 public:
  virtual ~TableMemory() = default;

  // A device calls `build` once for each `key`, and keeps the copy for as long as `owner` lives. `key` is an
  // address within `owner`.
  virtual const void* get_address(const std::shared_ptr<const void>& /*owner*/, const void* /*key*/,
                                  const std::function<TableBytes()>& build) {
    return build().bytes.data();
  }

  // Of an array that `owner` holds.
  template <class T>
  const T* get_array(const std::shared_ptr<const void>& owner, const std::vector<T>& elements) {
    if (elements.empty()) return nullptr;
    return static_cast<const T*>(
        get_address(owner, &elements, [&] { return TableBytes{std::as_bytes(std::span(elements))}; }));
  }
};

class DataWriter {
 public:
  static constexpr size_t kAlignment = 16;  // of everything that is appended

  static constexpr size_t align(size_t size) { return (size + kAlignment - 1) / kAlignment * kAlignment; }

  explicit DataWriter(TableMemory& table_memory) : memory(table_memory) {}

  // These return the offset of what they append.
  template <class T>
  size_t append_array(std::span<const T> elements) {
    static_assert(std::is_trivially_copyable_v<T>);
    const size_t offset = bytes.size();
    bytes.resize(offset + align(elements.size_bytes()));
    if (!elements.empty()) std::memcpy(&bytes[offset], elements.data(), elements.size_bytes());
    return offset;
  }
  template <class T>
  size_t append(const T& record) {
    return append_array(std::span(&record, 1));
  }

  template <class T>
  void overwrite(size_t offset, const T& record) {
    std::memcpy(&bytes[offset], &record, sizeof record);
  }

  TableMemory& memory;
  std::vector<std::byte> bytes;
};

}  // namespace shadecast::expr::codegen
