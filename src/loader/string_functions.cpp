// The functions that the compiler and <string_view> expect of a C library.
#include <cstddef>

extern "C" {

void* memcpy(void* destination, const void* source, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    static_cast<char*>(destination)[index] = static_cast<const char*>(source)[index];
  }
  return destination;
}

void* memmove(void* destination, const void* source, size_t count) {
  if (destination <= source) {
    return memcpy(destination, source, count);
  }
  while (count-- > 0) {
    static_cast<char*>(destination)[count] = static_cast<const char*>(source)[count];
  }
  return destination;
}

void* memset(void* destination, int value, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    static_cast<char*>(destination)[index] = static_cast<char>(value);
  }
  return destination;
}

int memcmp(const void* left, const void* right, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const int difference = static_cast<const unsigned char*>(left)[index] -
                           static_cast<const unsigned char*>(right)[index];
    if (difference != 0) {
      return difference;
    }
  }
  return 0;
}

int bcmp(const void* left, const void* right, size_t count) { return memcmp(left, right, count); }

const void* memchr(const void* bytes, int value, size_t count) {
  for (const auto* next = static_cast<const char*>(bytes); count > 0; --count, ++next) {
    if (*next == static_cast<char>(value)) {
      return next;
    }
  }
  return nullptr;
}

size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') {
    ++length;
  }
  return length;
}
}
