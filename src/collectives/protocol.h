// What a program and the worker of one of its ranks say to each other.
//
// The program sends Setup and its staging file, and then a Request at a time. The worker answers
// each with a Reply, and sends one unasked if the communicator fails.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "collectives/network.h"

namespace anywarp::collectives {

enum class Fault : uint8_t { None, Usage, System, Remote, Aborted };

class Failure : public std::runtime_error {
 public:
  Failure(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// What an ncclUniqueId holds.
struct RendezvousId {
  Endpoint hub;
  uint64_t secret = 0;  // of the hub: keeps strays out, but not whoever can read the traffic
  uint64_t number = 0;  // tells it from the hub's others

  void fields(auto& visit) { visit(hub, secret, number); }
};

struct Setup {
  RendezvousId rendezvous;
  uint32_t rank = 0;
  uint32_t size = 0;
  uint32_t timeoutSeconds = 0;  // as Settings has it
  int32_t program = 0;          // its process

  /// As long as PyTorch waits.
  uint32_t secondsForRendezvous() const { return timeoutSeconds != 0 ? timeoutSeconds : 600; }

  void fields(auto& visit) { visit(rendezvous, rank, size, timeoutSeconds, program); }
};

/// In the order of ncclDataType_t and of ncclRedOp_t.
enum class Element : uint8_t { I8, U8, I32, U32, I64, U64, F16, F32, F64, Bf16, E4m3, E5m2 };
enum class Reduction : uint8_t { Sum, Product, Max, Min, Average, ScaledSum };

uint64_t sizeOf(Element element);

struct Operation {
  enum class Kind : uint8_t {
    AllReduce,
    Reduce,
    ReduceScatter,
    Broadcast,
    AllGather,
    AllToAll,
    Gather,
    Scatter,
    Send,
    Receive,
  };

  Kind kind = Kind::AllReduce;
  uint64_t count = 0;  // of each rank's share
  Element element = Element::U8;
  uint32_t peer = 0;  // or root
  Reduction reduction = Reduction::Sum;
  uint64_t scale = 0;  // the bits of an element, for ScaledSum

  // In the staging file.
  uint64_t inputOffset = 0;
  uint64_t outputOffset = 0;

  bool reduces() const { return kind <= Kind::ReduceScatter; }
  bool worksInPlace() const { return kind == Kind::AllReduce || kind == Kind::Broadcast; }
  uint64_t inputBytes(uint32_t rank, uint32_t size) const;
  uint64_t outputBytes(uint32_t rank, uint32_t size) const;

  void fields(auto& visit) {
    visit(kind, count, element, peer, reduction, scale, inputOffset, outputOffset);
  }
};

struct Request {
  std::vector<Operation> operations;  // they run together; with none, the rank leaves
  uint64_t stagingBytes = 0;

  void fields(auto& visit) { visit(operations, stagingBytes); }
};

struct Reply {
  Fault fault = Fault::None;
  std::string message;

  void fields(auto& visit) { visit(fault, message); }
};

}  // namespace anywarp::collectives
