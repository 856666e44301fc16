#include "worker/python/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "lib/base/fail.h"

namespace firstk {
namespace {

void require_success(bool succeeded) {
  if (!succeeded)
    fail<RunError>("cannot share memory with Python: {}; check the free memory and ulimit",
                   describe_errno(errno));
}

}  // namespace

SharedMemory::SharedMemory() : file_(memfd_create("firstk", MFD_CLOEXEC)) {
  require_success(file_.get() >= 0);
}

SharedMemory::~SharedMemory() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void SharedMemory::grow_to(std::size_t size) {
  if (size <= bytes_.size()) return;
  // A page costs nothing until it is touched.
  size *= 2;
  require_success(ftruncate(file_.get(), static_cast<off_t>(size)) == 0);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  require_success(memory != MAP_FAILED);
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  bytes_ = {static_cast<std::byte*>(memory), size};
}

void SharedMemory::release_from(std::size_t offset) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes_.size() - offset));
}

void SharedMemory::send_descriptor(int socket) const {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int descriptor = file_.get();
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  require_success(sendmsg(socket, &message, MSG_NOSIGNAL) == 1);
}

}  // namespace firstk
