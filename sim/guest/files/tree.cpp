#include "sim/guest/files/tree.hpp"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>

namespace rdmalab::guest {
namespace {

/// Linux's MAXSYMLINKS.
constexpr unsigned most_links = 40;

bool is_real_folder(const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

void make_ours(Tree::Node& node) {
    node.is_ours = true;
    for (const auto& [name, child] : node.children) {
        make_ours(*child);
    }
}

} // namespace

Tree::Node& Tree::make(const std::string& path, mode_t type) {
    Node* node = &root_;
    for (std::size_t start = 1; start < path.size();) {
        const std::size_t end = std::min(path.find('/', start), path.size());
        std::unique_ptr<Node>& child = node->children[path.substr(start, end - start)];
        if (!child) {
            child = std::make_unique<Node>();
            child->is_ours = node->is_ours || !is_real_folder(path.substr(0, end));
            child->inode = ++inodes_;
        }
        node = child.get();
        start = end + 1;
    }
    node->type = type;
    make_ours(*node);
    return *node;
}

void Tree::add_text(const std::string& path, std::function<std::string()> text) {
    make(path, S_IFREG).text = std::move(text);
}

void Tree::add_text(const std::string& path, std::string text) {
    add_text(path, [fixed = std::move(text)] { return fixed; });
}

void Tree::add_link(const std::string& path, std::string target) {
    make(path, S_IFLNK).target = std::move(target);
}

void Tree::add_device(const std::string& path, dev_t number,
                      std::function<std::shared_ptr<File>(Thread&, int flags)> open) {
    Node& node = make(path, S_IFCHR);
    node.device = number;
    node.open = std::move(open);
}

void Tree::replace_folder(const std::string& path) {
    make(path, S_IFDIR);
}

void Tree::add_scratch_folder(const std::string& path) {
    make(path, S_IFDIR).is_scratch = true;
}

std::pair<Tree::Node&, std::string> Tree::scratch_entry(const Place& place) {
    const std::size_t slash = place.path.rfind('/');
    const Place folder = find(place.path.substr(0, slash), true);
    if (!folder.is_ours() || !folder.node->is_scratch) {
        throw CallFailed{EACCES};
    }
    return {make(folder.path, S_IFDIR), place.path.substr(slash + 1)};
}

const Tree::Node& Tree::create(const Place& place) {
    scratch_entry(place);
    Descriptor memory(checked(::memfd_create("rdmalab-scratch", MFD_CLOEXEC)));
    Node& file = make(place.path, S_IFREG);
    file.is_scratch = true;
    file.memory = std::move(memory);
    return file;
}

void Tree::rename(const Place& from, const Place& to) {
    const auto [source, old_name] = scratch_entry(from);
    const auto [target, new_name] = scratch_entry(to);
    auto entry = source.children.extract(old_name);
    if (!entry) {
        throw CallFailed{ENOENT};
    }
    target.children[new_name] = std::move(entry.mapped());
}

void Tree::remove(const Place& place) {
    const auto [folder, name] = scratch_entry(place);
    if (folder.children.erase(name) == 0) {
        throw CallFailed{ENOENT};
    }
}

Tree::Place Tree::find(std::string path, bool follow) const {
    Place place;
    // The folders that lead to the place, and itself. Null for those that are only this machine's.
    std::vector<const Node*> way{&root_};
    const auto go_up = [&] {
        if (way.size() > 1) {
            way.pop_back();
            place.path.erase(place.path.rfind('/'));
        }
    };
    unsigned links = 0;
    for (std::size_t start = 0; start <= path.size();) {
        const std::size_t end = std::min(path.find('/', start), path.size());
        const std::string_view name = std::string_view(path).substr(start, end - start);
        start = end + 1;
        const Node* folder = way.back();
        if (place.is_missing && !name.empty()) {
            throw CallFailed{ENOENT};
        }
        if (!place.is_missing && folder != nullptr && folder->type != S_IFDIR) {
            throw CallFailed{ENOTDIR};
        }
        if (name == "..") {
            go_up();
        }
        if (name.empty() || name == "." || name == "..") {
            continue;
        }
        const Node* node = nullptr;
        if (folder != nullptr) {
            const auto child = folder->children.find(name);
            node = child == folder->children.end() ? nullptr : child->second.get();
            place.is_missing = node == nullptr && folder->is_ours;
            place.is_diverted |= node != nullptr && node->is_ours;
        }
        if (node != nullptr && node->type == S_IFLNK && (follow || end < path.size())) {
            if (++links > most_links) {
                throw CallFailed{ELOOP};
            }
            while (node->target.starts_with('/') && way.size() > 1) {
                go_up();
            }
            path = node->target + path.substr(end);
            start = 0;
        } else {
            way.push_back(node);
            place.path.append("/").append(name);
        }
    }
    place.node = way.back();
    if (place.path.empty()) {
        place.path = "/";
    }
    return place;
}

struct stat stat_of(const Tree::Place& place) {
    const Tree::Node& node = *place.node;
    struct stat status{};
    // A number that the real kernel gives to no file system.
    status.st_dev = makedev(0, 0xfffff);
    status.st_ino = node.inode;
    status.st_nlink = 1;
    status.st_blksize = 4096;
    status.st_rdev = node.device;
    if (node.memory) {
        checked(::fstat(node.memory->get(), &status));
        status.st_nlink = 1;
        status.st_mode = 0666;
    } else if (node.type == S_IFDIR) {
        status.st_mode = node.is_scratch ? 0777 : 0755;
        status.st_nlink = 2;
        for (const auto& [name, child] : node.children) {
            status.st_nlink += child->type == S_IFDIR ? 1 : 0;
        }
    } else if (node.type == S_IFLNK) {
        status.st_mode = 0777;
    } else if (node.type == S_IFCHR) {
        status.st_mode = 0666;
    } else {
        status.st_mode = 0444;
        status.st_size = place.path.starts_with("/sys/") ? 4096 : std::ssize(node.text());
    }
    status.st_mode |= node.type;
    return status;
}

} // namespace rdmalab::guest
