#pragma once

#include <concepts>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace anywarp {

/// A struct that lists its members: `void fields(auto& visit) { visit(a, b); }`.
template <typename T, typename Visitor>
concept HasFields = requires(T& value, Visitor& visit) { value.fields(visit); };

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Encodes values for another process of the same build.
class ByteWriter {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  std::string take() { return std::move(bytes_); }

 private:
  void write(const Scalar auto& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void write(const std::string& text) {
    write(text.size());
    bytes_ += text;
  }

  template <typename T>
  void write(const std::vector<T>& items) {
    write(items.size());
    for (const T& item : items) {
      write(item);
    }
  }

  template <HasFields<ByteWriter> T>
  void write(const T& value) {
    const_cast<T&>(value).fields(*this);
  }

  std::string bytes_;
};

/// Decodes what ByteWriter wrote. Throws Status::InvalidValue if the bytes end early.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

 private:
  std::string_view take(size_t count);

  void read(Scalar auto& value) {
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  }

  void read(std::string& text) {
    size_t size = 0;
    read(size);
    text = take(size);
  }

  template <typename T>
  void read(std::vector<T>& items) {
    size_t count = 0;
    read(count);
    for (items.clear(); count > 0; --count) {
      read(items.emplace_back());
    }
  }

  template <HasFields<ByteReader> T>
  void read(T& value) {
    value.fields(*this);
  }

  std::string_view rest_;
};

template <typename T>
std::string encode(const T& value) {
  ByteWriter writer;
  writer(value);
  return writer.take();
}

template <typename T>
T decode(std::string_view bytes) {
  T value{};
  ByteReader reader(bytes);
  reader(value);
  return value;
}

}  // namespace anywarp
