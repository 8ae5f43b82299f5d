// The text is one list of integers. A descriptor is its kind, its count of attributes, and for each
// of those its name, its type, its count of elements, and the elements' bits or descriptors.
#include "api/cudnn/saved_node.h"

#include <charconv>

namespace anywarp::math::cudnn {
namespace {

constexpr std::string_view kOpening = R"({"anywarp_plan_1":[)";
constexpr std::string_view kClosing = "0]}";

/// Addresses mean nothing in another process.
bool isSaved(const std::pair<const cudnnBackendAttributeName_t, Attribute>& entry) {
  const cudnnBackendAttributeType_t type = entry.second.type;
  return type != CUDNN_TYPE_HANDLE && type != CUDNN_TYPE_VOID_PTR && type != CUDNN_TYPE_FRACTION;
}

void appendNode(std::string& text, const Node& node) {
  const auto append = [&](int64_t number) { text += std::to_string(number) + ','; };
  append(node.kind);
  append(std::ranges::count_if(node.attributes, isSaved));
  for (const auto& entry : node.attributes) {
    if (!isSaved(entry)) {
      continue;
    }
    const auto& [name, attribute] = entry;
    append(name);
    append(attribute.type);
    append(std::ssize(attribute.values) + std::ssize(attribute.nodes));
    for (const Number& value : attribute.values) {
      append(value.as<int64_t>());
    }
    for (const auto& child : attribute.nodes) {
      appendNode(text, *child);
    }
  }
}

class NodeReader {
 public:
  NodeReader(std::string_view text, Node (*finalize)(Node)) : rest_(text), finalize_(finalize) {}

  Node readAll() {
    if (!rest_.starts_with(kOpening)) {
      throw LibraryStatus{CUDNN_STATUS_SERIALIZATION_VERSION_MISMATCH,
                          "the plan was saved by another library or version. Make it again."};
    }
    rest_.remove_prefix(kOpening.size());
    Node node = readNode(0);
    expectIntact(rest_.starts_with(kClosing));
    return node;
  }

 private:
  static void expectIntact(bool holds) {
    if (!holds) {
      fail(Status::InvalidValue, "the saved plan is damaged");
    }
  }

  int64_t next() {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    expectIntact(error == std::errc() && end != rest_.end() && *end == ',');
    rest_ = {end + 1, rest_.end()};
    return number;
  }

  Node readNode(int depth) {
    constexpr int kMostDepth = 16;  // a ragged tensor's offsets are at 5
    expectIntact(depth <= kMostDepth);
    Node node{static_cast<cudnnBackendDescriptorType_t>(next())};
    for (int64_t attributes = next(); attributes > 0; --attributes) {
      Attribute& attribute = node.attributes[static_cast<cudnnBackendAttributeName_t>(next())];
      attribute = {static_cast<cudnnBackendAttributeType_t>(next())};
      expectIntact(attribute.type != CUDNN_TYPE_FRACTION);
      for (int64_t elements = next(); elements > 0; --elements) {
        if (attribute.type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
          attribute.nodes.push_back(std::make_shared<Node>(readNode(depth + 1)));
        } else {
          const int64_t bits = next();
          attribute.values.emplace_back(storageOf(attribute.type), &bits);
        }
      }
    }
    return finalize_(std::move(node));
  }

  std::string_view rest_;
  Node (*finalize_)(Node);
};

}  // namespace

std::string saveNode(const Node& node) {
  std::string text(kOpening);
  appendNode(text, node);
  return text.append(kClosing);
}

Node loadNode(std::string_view text, Node (*finalize)(Node)) {
  return NodeReader(text, finalize).readAll();
}

}  // namespace anywarp::math::cudnn
