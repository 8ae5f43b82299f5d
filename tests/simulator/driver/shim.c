// The preloaded part of the simulator. It loads the rest only into a process that opens a GPU.
#define _GNU_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/// What the process would have called without us.
#define NEXT(name)                    \
  ({                                  \
    static void* _Atomic next;        \
    if (next == NULL) {               \
      next = dlsym(RTLD_NEXT, #name); \
    }                                 \
    (__typeof__(&(name)))next;        \
  })

static const char kNode[] = "/dev/kfd";
static const char kRenderNodes[] = "/dev/dri/renderD";
static const char kTopology[] = "/sys/devices/virtual/kfd/kfd/topology";

static void* _Atomic driver;
static int _Atomic kfd = -1;
static pid_t _Atomic kfdOwner;
static void (*_Atomic noteUnmapping)(void*, size_t);

/// It is read at once, as a program may change its environment.
static char folder[PATH_MAX / 2];

__attribute__((constructor(101))) static void findFolder(void) {
  const char* value = getenv("SIMULATOR_FOLDER");
  snprintf(folder, sizeof folder, "%s", value != NULL ? value : "");
}

static bool isSimulated(const char* path, const char* prefix) {
  if (path == NULL || strncmp(path, prefix, strlen(prefix)) != 0) {
    return false;
  }
  if (folder[0] == '\0') {
    findFolder();  // a library's constructor may run before ours
  }
  return folder[0] != '\0';
}

static void* driverFunction(const char* name) {
  if (driver == NULL) {
    Dl_info self;
    dladdr(kNode, &self);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libsimulator.so",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    driver = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (driver == NULL) {
      fprintf(stderr, "simulator: %s\n", dlerror());
      _exit(127);
    }
  }
  return dlsym(driver, name);
}

static bool isPermitted(void) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/node", folder);
  return NEXT(access)(path, F_OK) == 0;
}

/// The file that stands for one of the kernel's, in `buffer`, or else the same path.
static const char* standIn(const char* path, char buffer[static PATH_MAX]) {
  if (isSimulated(path, kTopology)) {
    snprintf(buffer, PATH_MAX, "%s/topology%s", folder, path + strlen(kTopology));
    return buffer;
  }
  if (isSimulated(path, kNode)) {
    snprintf(buffer, PATH_MAX, "%s/%s", folder, isPermitted() ? "node" : "forbidden-node");
    return buffer;
  }
  return path;
}

static int openNode(const char* path) {
  if (!isPermitted()) {
    errno = EACCES;
    return -1;
  }
  const bool isKfd = isSimulated(path, kNode);
  int (*openIt)(const char*, int) = driverFunction("simulator_open");
  const int file = openIt(folder, isKfd ? -1 : (int)strtol(path + strlen(kRenderNodes), NULL, 10));
  if (isKfd && file >= 0) {
    kfd = file;
    kfdOwner = getpid();
    noteUnmapping = driverFunction("simulator_unmap");
  }
  return file;
}

EXPORT int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (isSimulated(path, kNode) || isSimulated(path, kRenderNodes)) {
    return openNode(path);
  }
  char buffer[PATH_MAX];
  return NEXT(open)(standIn(path, buffer), flags, mode);
}

EXPORT FILE* fopen(const char* path, const char* mode) {
  char buffer[PATH_MAX];
  return NEXT(fopen)(standIn(path, buffer), mode);
}

EXPORT int open64(const char* path, int flags, ...) __attribute__((alias("open")));
EXPORT FILE* fopen64(const char* path, const char* mode) __attribute__((alias("fopen")));

EXPORT DIR* opendir(const char* path) {
  char buffer[PATH_MAX];
  return NEXT(opendir)(standIn(path, buffer));
}

EXPORT int access(const char* path, int mode) {
  if (mode != F_OK && isSimulated(path, kNode) && !isPermitted()) {
    errno = EACCES;
    return -1;
  }
  char buffer[PATH_MAX];
  return NEXT(access)(standIn(path, buffer), mode);
}

/// stat(), in programs that are built for a glibc before 2.33.
EXPORT int __xstat(int version, const char* path, struct stat* status) {
  char buffer[PATH_MAX];
  return __fxstatat(version, AT_FDCWD, standIn(path, buffer), status, 0);
}

EXPORT int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (file != kfd || _IOC_TYPE(request) != 'K') {
    return NEXT(ioctl)(file, request, argument);
  }
  static int (*_Atomic serve)(unsigned long, void*);
  if (serve == NULL) {
    serve = driverFunction("simulator_ioctl");
  }
  return serve(request, argument);
}

EXPORT int munmap(void* start, size_t bytes) {
  if (noteUnmapping != NULL && getpid() == kfdOwner) {
    noteUnmapping(start, bytes);
  }
  return (int)syscall(SYS_munmap, start, bytes);
}

/// One of libdrm's functions, none of which has over six parameters, all in integer registers.
#define FROM_DRIVER(name)                                                                \
  EXPORT uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                        uintptr_t f) {                                                   \
    return ((__typeof__(&(name)))driverFunction("simulator_" #name))(a, b, c, d, e, f);  \
  }

FROM_DRIVER(amdgpu_bo_export)
FROM_DRIVER(amdgpu_bo_free)
FROM_DRIVER(amdgpu_bo_import)
FROM_DRIVER(amdgpu_bo_va_op)
FROM_DRIVER(amdgpu_device_deinitialize)
FROM_DRIVER(amdgpu_device_get_fd)
FROM_DRIVER(amdgpu_device_initialize)
FROM_DRIVER(amdgpu_get_marketing_name)
FROM_DRIVER(amdgpu_query_gpu_info)
FROM_DRIVER(drmCommandWriteRead)

EXPORT int drmOpenRender(int minor) {
  char path[64];
  snprintf(path, sizeof path, "%s%d", kRenderNodes, minor);
  return openNode(path);
}
