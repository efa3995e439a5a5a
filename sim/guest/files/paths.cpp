#include "core/base/text.hpp"
#include "sim/guest/files/calls.hpp"
#include "sim/guest/files/streams.hpp"
#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/kernel/kernel.hpp"
#include "sim/guest/machine.hpp"

#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <charconv>
#include <climits>
#include <filesystem>

namespace rdmalab::guest {
namespace {

/// Empty if it is no link.
std::string real_link(const std::string& path) {
    std::array<char, PATH_MAX> target{};
    const ssize_t size = ::readlink(path.c_str(), target.data(), target.size());
    return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// A path in a system call. The arguments of `open` and `openat`, and of each such pair, differ
/// only by a folder in front.
class PathArgument {
public:
    PathArgument(const SystemCall& call, bool has_folder, std::size_t first = 0)
        : call_(call), thread_(call.thread), next_(first + (has_folder ? 2 : 1)),
          folder_(has_folder ? call.argument<int>(first) : AT_FDCWD) {
        if (const auto address = call.argument<Address>(next_ - 1); address != Address{}) {
            text_ = thread_.memory().load_text(address);
        }
    }

    /// One of the arguments that follow it.
    template <class T>
    T then(std::size_t index) const {
        return call_.argument<T>(next_ + index);
    }

    /// The file of ours that it names by a descriptor: with AT_EMPTY_PATH, or as /dev/fd/N.
    std::shared_ptr<File> file(int flags) const {
        Descriptors& descriptors = thread_.machine().descriptors();
        if (text_.empty()) {
            return (flags & AT_EMPTY_PATH) != 0 ? descriptors.find(thread_, folder_) : nullptr;
        }
        const auto named = (flags & AT_SYMLINK_NOFOLLOW) == 0 ? descriptor() : std::nullopt;
        return named ? descriptors.find(thread_, *named) : nullptr;
    }

    /// It may be missing.
    Tree::Place place(int flags) const {
        if (text_.empty() && (flags & AT_EMPTY_PATH) == 0) {
            return {};
        }
        std::string start;
        if (!text_.starts_with('/')) {
            start = starting_folder();
            if (!start.starts_with('/')) {
                return {};
            }
        }
        const std::string whole = text_.empty() ? start : start + "/" + text_;
        Tree::Place found =
            thread_.machine().tree().find(whole, (flags & AT_SYMLINK_NOFOLLOW) == 0);
        found.is_diverted |=
            !start.empty() && folder_ == AT_FDCWD && !thread_.process().tree_folder.empty();
        divert_to_real_process(found);
        return found;
    }

    Tree::Place existing_place(int flags) const {
        Tree::Place found = place(flags);
        if (found.is_missing) {
            throw CallFailed{ENOENT};
        }
        return found;
    }

    const std::string& text() const { return text_; }

private:
    /// Programs know one another by simulated ids, which /proc does not have.
    void divert_to_real_process(Tree::Place& place) const {
        constexpr std::string_view folder = "/proc/";
        if (place.path.starts_with(folder)) {
            const char* digits = &place.path[folder.size()];
            pid_t id = 0;
            const char* end =
                std::from_chars(digits, place.path.data() + place.path.size(), id).ptr;
            if (const pid_t real = thread_.kernel().real_id(id); real != id) {
                place.path = fmt::format("{}{}{}", folder, real, end);
                place.is_diverted = true;
            }
        }
    }

    std::string starting_folder() const {
        if (folder_ == AT_FDCWD && !thread_.process().tree_folder.empty()) {
            return thread_.process().tree_folder;
        }
        const auto ours = thread_.machine().descriptors().find(thread_, folder_);
        return ours ? ours->path : real_link(real_path_of(thread_, folder_));
    }

    std::optional<int> descriptor() const {
        int number = 0;
        for (const std::string_view name : {"/dev/stdin", "/dev/stdout", "/dev/stderr"}) {
            if (text_ == name) {
                return number;
            }
            ++number;
        }
        const std::size_t slash = text_.rfind('/');
        const std::string_view folder = std::string_view(text_).substr(0, slash);
        if (!folder.ends_with("/fd") ||
            (folder != "/dev/fd" && folder != "/proc/self/fd" && folder != "/proc/thread-self/fd" &&
             folder != fmt::format("/proc/{}/fd", thread_.process().pid()))) {
            return std::nullopt;
        }
        const auto parsed = parse_unsigned(text_.substr(slash + 1));
        return parsed && *parsed <= INT_MAX ? std::optional(static_cast<int>(*parsed))
                                            : std::nullopt;
    }

    const SystemCall& call_;
    Thread& thread_;
    std::size_t next_;
    int folder_;
    std::string text_;
};

Reply open_path(const SystemCall& call) {
    Thread& thread = call.thread;
    const PathArgument path(call, call.number == SYS_openat || call.number == SYS_openat2);
    int flags = call.number == SYS_creat ? O_CREAT | O_WRONLY | O_TRUNC : path.then<int>(0);
    auto mode = path.then<mode_t>(call.number == SYS_creat ? 0 : 1);
    if (call.number == SYS_openat2) {
        const auto how = thread.memory().load<open_how>(path.then<Address>(0));
        flags = static_cast<int>(how.flags);
        mode = static_cast<mode_t>(how.mode);
    }
    Descriptors& descriptors = thread.machine().descriptors();
    const int follow = (flags & O_NOFOLLOW) != 0 ? AT_SYMLINK_NOFOLLOW : 0;
    if (const auto file = path.file(follow)) {
        return Reply::of(descriptors.install(thread, file, flags & O_CLOEXEC));
    }
    Tree::Place place = path.place(follow);
    if (place.is_missing) {
        if ((flags & O_CREAT) == 0) {
            return Reply::error(ENOENT);
        }
        place.node = &thread.machine().tree().create(place);
        flags &= ~O_EXCL;
    }
    if (place.is_ours() && place.node->memory) {
        place = {.path = fmt::format("/proc/self/fd/{}", place.node->memory->get()),
                 .is_diverted = true};
        flags &= ~O_NOFOLLOW;
    }
    if (place.is_ours()) {
        return Reply::of(descriptors.install(thread, open_place(thread, place, flags), flags));
    }
    struct stat real{};
    // Below /proc and /dev, the same path may mean something else to us.
    if ((flags & (O_PATH | O_DIRECTORY | O_EXCL)) == 0 && !place.path.starts_with("/proc/") &&
        !place.path.starts_with("/dev/fd/") && !place.path.starts_with("/dev/std") &&
        ::fstatat(AT_FDCWD, place.path.c_str(), &real, follow) == 0 && S_ISFIFO(real.st_mode)) {
        const auto end = open_named_pipe(thread, {real.st_dev, real.st_ino}, flags);
        return Reply::of(descriptors.install(thread, end, flags));
    }
    if (!place.is_diverted) {
        return Reply::pass();
    }
    // A descriptor opened with O_PATH cannot be handed over.
    const Descriptor opened(
        checked(::open(place.path.c_str(), (flags & ~O_PATH) | O_CLOEXEC | O_NOCTTY, mode)));
    return Reply::of(thread.give_descriptor(opened.get(), (flags & O_CLOEXEC) != 0));
}

struct stat stat_of(Thread& thread, const File& file) {
    if (!file.path.empty()) {
        if (const Tree::Place place = thread.machine().tree().find(file.path, false);
            place.is_ours()) {
            return stat_of(place);
        }
    }
    struct stat status{};
    status.st_dev = makedev(0, 0xffffe);
    status.st_ino = file.inode;
    status.st_mode = file.type() | (file.type() == S_IFSOCK ? 0777 : 0600);
    status.st_nlink = 1;
    status.st_uid = ::geteuid();
    status.st_gid = ::getegid();
    status.st_rdev = file.device();
    status.st_blksize = 4096;
    return status;
}

/// Nothing where the real kernel can tell.
std::optional<struct stat> stat_at(Thread& thread, const PathArgument& path, int flags) {
    if (const auto file = path.file(flags)) {
        return stat_of(thread, *file);
    }
    if (path.text().empty() && thread.process().tree_folder.empty()) {
        return std::nullopt;
    }
    const Tree::Place place = path.existing_place(flags);
    if (place.is_ours()) {
        return stat_of(place);
    }
    if (!place.is_diverted) {
        return std::nullopt;
    }
    struct stat real{};
    checked(::fstatat(AT_FDCWD, place.path.c_str(), &real, flags & AT_SYMLINK_NOFOLLOW));
    return real;
}

Reply stat_path(const SystemCall& call) {
    const PathArgument path(call, call.number == SYS_newfstatat);
    const int flags = call.number == SYS_newfstatat ? path.then<int>(1)
                      : call.number == SYS_lstat    ? AT_SYMLINK_NOFOLLOW
                                                    : 0;
    const auto status = stat_at(call.thread, path, flags);
    if (!status) {
        return Reply::pass();
    }
    call.thread.memory().store(path.then<Address>(0), *status);
    return Reply::of(0);
}

Reply stat_descriptor(const SystemCall& call) {
    const auto file = call.thread.machine().descriptors().find(call.thread, call.argument<int>(0));
    if (!file) {
        return Reply::pass();
    }
    call.thread.memory().store(call.argument<Address>(1), stat_of(call.thread, *file));
    return Reply::of(0);
}

Reply stat_extended(const SystemCall& call) {
    const PathArgument path(call, true);
    const auto status = stat_at(call.thread, path, path.then<int>(0));
    if (!status) {
        return Reply::pass();
    }
    struct statx told{};
    told.stx_mask = STATX_BASIC_STATS;
    told.stx_blksize = static_cast<std::uint32_t>(status->st_blksize);
    told.stx_nlink = static_cast<std::uint32_t>(status->st_nlink);
    told.stx_uid = status->st_uid;
    told.stx_gid = status->st_gid;
    told.stx_mode = static_cast<std::uint16_t>(status->st_mode);
    told.stx_ino = status->st_ino;
    told.stx_size = static_cast<std::uint64_t>(status->st_size);
    told.stx_blocks = static_cast<std::uint64_t>(status->st_blocks);
    told.stx_atime.tv_sec = status->st_atime;
    told.stx_ctime.tv_sec = status->st_ctime;
    told.stx_mtime.tv_sec = status->st_mtime;
    told.stx_rdev_major = major(status->st_rdev);
    told.stx_rdev_minor = minor(status->st_rdev);
    told.stx_dev_major = major(status->st_dev);
    told.stx_dev_minor = minor(status->st_dev);
    call.thread.memory().store(path.then<Address>(2), told);
    return Reply::of(0);
}

Reply check_access(const SystemCall& call) {
    const PathArgument path(call, call.number != SYS_access);
    const int flags = call.number == SYS_faccessat2 ? path.then<int>(1) : 0;
    const Tree::Place place = path.existing_place(flags);
    if (place.is_ours()) {
        const bool is_allowed = (path.then<mode_t>(0) & S_IRWXO & ~stat_of(place).st_mode) == 0;
        return Reply::error(is_allowed ? 0 : EACCES);
    }
    return place.is_diverted ? Reply::of(checked(::access(place.path.c_str(), path.then<int>(0))))
                             : Reply::pass();
}

Reply read_link(const SystemCall& call) {
    const PathArgument path(call, call.number == SYS_readlinkat);
    const std::string& folder = call.thread.process().tree_folder;
    std::string target;
    if (const auto file = path.text().starts_with("/dev/std") ? nullptr : path.file(0)) {
        const char* kind = file->type() == S_IFSOCK ? "socket" : "pipe";
        target = file->path.empty() ? fmt::format("{}:[{}]", kind, file->inode) : file->path;
    } else if (path.text() == "/proc/self/cwd" && !folder.empty()) {
        target = folder;
    } else if (const Tree::Place place = path.existing_place(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
               place.is_diverted) {
        target = place.is_ours() ? place.node->target : real_link(place.path);
    } else {
        return Reply::pass();
    }
    if (target.empty() || path.then<int>(1) <= 0) {
        return Reply::error(EINVAL);
    }
    target.resize(std::min<std::size_t>(target.size(), path.then<unsigned>(1)));
    call.thread.memory().store_bytes(path.then<Address>(0), std::as_bytes(std::span(target)));
    return Reply::of(target.size());
}

/// The place that a call's first argument names, be that a path or a descriptor.
Tree::Place first_place(const SystemCall& call, bool is_descriptor, int flags = 0) {
    if (!is_descriptor) {
        return PathArgument(call, false).existing_place(flags);
    }
    const auto file = call.thread.machine().descriptors().find(call.thread, call.argument<int>(0));
    return file && !file->path.empty() ? call.thread.machine().tree().find(file->path, false)
                                       : Tree::Place{};
}

Reply describe_file_system(const SystemCall& call) {
    const Tree::Place place = first_place(call, call.number == SYS_fstatfs);
    if (!place.is_diverted) {
        return Reply::pass();
    }
    // That of the nearest folder that this machine has.
    struct statfs system{};
    std::filesystem::path path = place.path;
    while (::statfs(path.c_str(), &system) != 0 && path.has_relative_path()) {
        path = path.parent_path();
    }
    call.thread.memory().store(call.argument<Address>(1), system);
    return Reply::of(0);
}

/// Nothing of ours has extended attributes.
SystemCalls::Handler without_attributes(int flags, int error) {
    return [=](const SystemCall& call) {
        return first_place(call, false, flags).is_diverted ? Reply::error(error) : Reply::pass();
    };
}

Reply change_folder(const SystemCall& call) {
    Thread& thread = call.thread;
    const Tree::Place place = first_place(call, call.number == SYS_fchdir);
    std::string& folder = thread.process().tree_folder;
    if (!place.is_diverted && folder.empty()) {
        return Reply::pass();
    }
    struct stat status{};
    if (place.is_ours()) {
        status = stat_of(place);
    } else {
        const std::string real =
            call.number == SYS_fchdir ? real_path_of(thread, call.argument<int>(0)) : place.path;
        checked(::stat(real.c_str(), &status));
    }
    if (!S_ISDIR(status.st_mode)) {
        return Reply::error(ENOTDIR);
    }
    folder = place.is_diverted ? place.path : "";
    return place.is_diverted ? Reply::of(0) : Reply::pass();
}

Reply tell_folder(const SystemCall& call) {
    const std::string& folder = call.thread.process().tree_folder;
    if (folder.empty()) {
        return Reply::pass();
    }
    const std::span text(folder.c_str(), folder.size() + 1);
    if (text.size() > call.argument<std::size_t>(1)) {
        return Reply::error(ERANGE);
    }
    call.thread.memory().store_bytes(call.argument<Address>(0), std::as_bytes(text));
    return Reply::of(text.size());
}

Reply remove_scratch(const SystemCall& call) {
    const Tree::Place place =
        PathArgument(call, call.number == SYS_unlinkat).existing_place(AT_SYMLINK_NOFOLLOW);
    if (!place.is_ours()) {
        return Reply::pass();
    }
    call.thread.machine().tree().remove(place);
    return Reply::of(0);
}

Reply rename_scratch(const SystemCall& call) {
    const bool has_folders = call.number != SYS_rename;
    const Tree::Place from = PathArgument(call, has_folders).existing_place(AT_SYMLINK_NOFOLLOW);
    if (!from.is_ours()) {
        return Reply::pass();
    }
    call.thread.machine().tree().rename(
        from, PathArgument(call, has_folders, has_folders ? 2 : 1).place(AT_SYMLINK_NOFOLLOW));
    return Reply::of(0);
}

/// The real kernel must not see such a path: it would take a relative one from another folder, and
/// an absolute one for this machine's own file.
SystemCalls::Handler refuse_change(bool has_folder, std::size_t first,
                                   int error_if_there = EACCES) {
    return [=](const SystemCall& call) {
        const Tree::Place place = PathArgument(call, has_folder, first).place(AT_SYMLINK_NOFOLLOW);
        if (!place.is_diverted) {
            return Reply::pass();
        }
        return Reply::error(place.is_ours() ? error_if_there : EACCES);
    };
}

} // namespace

void serve_paths(SystemCalls& calls) {
    calls.serve({SYS_open, SYS_creat, SYS_openat, SYS_openat2}, open_path);
    calls.serve({SYS_stat, SYS_lstat, SYS_newfstatat}, stat_path);
    calls.serve(SYS_fstat, stat_descriptor);
    calls.serve(SYS_statx, stat_extended);
    calls.serve({SYS_access, SYS_faccessat, SYS_faccessat2}, check_access);
    calls.serve({SYS_readlink, SYS_readlinkat}, read_link);
    calls.serve({SYS_statfs, SYS_fstatfs}, describe_file_system);
    calls.serve(SYS_getxattr, without_attributes(0, ENODATA));
    calls.serve(SYS_lgetxattr, without_attributes(AT_SYMLINK_NOFOLLOW, ENODATA));
    calls.serve(SYS_listxattr, without_attributes(0, 0));
    calls.serve(SYS_llistxattr, without_attributes(AT_SYMLINK_NOFOLLOW, 0));
    calls.serve({SYS_chdir, SYS_fchdir}, change_folder);
    calls.serve(SYS_getcwd, tell_folder);
    calls.serve(SYS_getdents64, [](const SystemCall& call) {
        return list_folder(call.thread, call.argument<int>(0), call.argument<Address>(1),
                           call.argument<unsigned>(2));
    });

    calls.serve({SYS_unlink, SYS_unlinkat}, remove_scratch);
    calls.serve({SYS_rename, SYS_renameat, SYS_renameat2}, rename_scratch);
    calls.serve({SYS_mkdir, SYS_mknod}, refuse_change(false, 0, EEXIST));
    calls.serve({SYS_mkdirat, SYS_mknodat}, refuse_change(true, 0, EEXIST));
    calls.serve({SYS_unlink, SYS_rmdir, SYS_rename, SYS_link, SYS_chmod, SYS_chown, SYS_lchown,
                 SYS_truncate, SYS_utime, SYS_utimes, SYS_setxattr, SYS_lsetxattr, SYS_removexattr,
                 SYS_lremovexattr},
                refuse_change(false, 0));
    calls.serve({SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat, SYS_fchmodat, SYS_fchownat,
                 SYS_utimensat, SYS_futimesat, newer_call::fchmodat2, newer_call::setxattrat,
                 newer_call::removexattrat},
                refuse_change(true, 0));
    calls.serve({SYS_rename, SYS_link, SYS_symlink}, refuse_change(false, 1));
    calls.serve({SYS_renameat, SYS_renameat2, SYS_linkat}, refuse_change(true, 2));
    calls.serve(SYS_symlinkat, refuse_change(true, 1));
}

} // namespace rdmalab::guest
