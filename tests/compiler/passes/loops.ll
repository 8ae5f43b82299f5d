; RUN: %run print-loops "%s" | FileCheck "%s" --match-full-lines

define void @kernel() {
entry:
  %flag = call ptr addrspace(1) @anywarp.variable(i32 0)
  br label %wait

wait:
  ; Only another thread's store ends it.
  ; CHECK-DAG: %wait: polls, spins
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %before.lock, label %wait
before.lock:
  br label %lock

lock:
  ; So with a lock, which expects the same value each time.
  ; CHECK-DAG: %lock: polls, spins
  %attempt = cmpxchg ptr addrspace(1) %flag, i32 0, i32 1 acquire monotonic
  %locked = extractvalue { i32, i1 } %attempt, 1
  br i1 %locked, label %before.retry, label %lock
before.retry:
  br label %retry

retry:
  ; A retry expects what it last saw, so it ends when no other thread runs.
  ; CHECK-DAG: %retry: polls
  %expected = phi i32 [ 0, %before.retry ], [ %found, %retry ]
  %tripled = mul i32 %expected, 3
  %swap = cmpxchg ptr addrspace(1) %flag, i32 %expected, i32 %tripled monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %swapped = icmp eq i32 %found, %expected
  br i1 %swapped, label %before.queue, label %retry
before.queue:
  br label %queue

queue:
  ; One thread can empty a work queue.
  ; CHECK-DAG: %queue: polls
  %item = atomicrmw add ptr addrspace(1) %flag, i32 1 monotonic
  %empty = icmp uge i32 %item, 100
  br i1 %empty, label %before.peek, label %queue
before.peek:
  br label %peek

peek:
  ; Adding 0 is only a way to read.
  ; CHECK-DAG: %peek: polls, spins
  %count = atomicrmw add ptr addrspace(1) %flag, i32 0 monotonic
  %arrived = icmp uge i32 %count, 100
  br i1 %arrived, label %before.relay, label %peek
before.relay:
  br label %relay

relay:
  ; What it reads reaches the exit through local memory.
  ; CHECK-DAG: %relay: polls, spins
  %passed = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  store i32 %passed, ptr addrspace(5) null
  %copy = load i32, ptr addrspace(5) null
  %relayed = icmp ne i32 %copy, 0
  br i1 %relayed, label %before.counted, label %relay
before.counted:
  br label %counted

counted:
  ; Its end does not depend on what it reads.
  ; CHECK-DAG: %counted: does not poll
  %round = phi i32 [ 0, %before.counted ], [ %next, %counted ]
  %sample = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  store i32 %sample, ptr addrspace(3) null
  %next = add i32 %round, 1
  %done = icmp eq i32 %next, 8
  br i1 %done, label %before.chase, label %counted
before.chase:
  br label %chase

chase:
  ; A weak load does not see other threads' stores.
  ; CHECK-DAG: %chase: does not poll
  %node = phi i64 [ 4096, %before.chase ], [ %link, %chase ]
  %pointer = inttoptr i64 %node to ptr addrspace(1)
  %link = load i64, ptr addrspace(1) %pointer
  %last = icmp eq i64 %link, 0
  br i1 %last, label %end, label %chase
end:
  ret void
}
