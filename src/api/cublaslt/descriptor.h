// The program owns the bytes of a descriptor, and may keep them on its stack or copy them. So they
// hold all of it: a mark that they are initialized, and by which release, and then the attributes
// of that release, one after another.
#pragma once

#include <cublasLt.h>

#include <cstring>
#include <span>

#include "support/error.h"

namespace anywarp::math::cublaslt {

struct Attribute {
  int id;
  size_t bytes;
  int64_t initial = 0;
  int firstCuda = 11;
  int lastCuda = 13;
};

class Descriptor {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Descriptor(cublasLtMatrixLayout_t layout);
  Descriptor(cublasLtMatmulDesc_t product);
  Descriptor(cublasLtMatrixTransformDesc_t transform);
  Descriptor(cublasLtMatmulPreference_t preference);
  Descriptor(const cublasLtMatmulAlgo_t* algorithm);
  // NOLINTEND(google-explicit-constructor)

  /// `room` is how many bytes the program has.
  void initialize(size_t room, int cuda = 13) const;
  bool initialized() const;
  /// Throws if there is no such attribute.
  std::span<std::byte> bytesOf(int attribute) const;

  /// An attribute of 32 bits is signed. One that its release lacks is 0.
  int64_t get(int attribute) const;
  void set(int attribute, int64_t value) const;

  template <typename T>
  T as(int attribute) const {
    return static_cast<T>(get(attribute));
  }

 private:
  template <typename Opaque>
  Descriptor(Opaque* opaque, std::span<const Attribute> attributes,
             size_t bytesInCuda11 = sizeof(Opaque));

  /// Empty if there is no such attribute.
  std::span<std::byte> find(int attribute) const;

  uint64_t* words_;
  size_t bytes_;
  size_t bytesInCuda11_;
  std::span<const Attribute> attributes_;
};

/// Answers a query for an attribute. With a size of zero, it asks only for the size.
void reportBytes(std::span<const std::byte> bytes, void* value, size_t size, size_t* needed);

}  // namespace anywarp::math::cublaslt
