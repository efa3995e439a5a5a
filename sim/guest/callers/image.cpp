#include "sim/guest/callers/image.hpp"

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>

namespace rdmalab::guest {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](void* block) { std::free(block); })>;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_own_module(std::string_view path) {
    return path.starts_with('/') &&
           !starts_with_any(path,
                            {"/usr/lib", "/lib", "/usr/bin/", "/usr/sbin/", "/memfd:", "/dev/"}) &&
           !starts_with_any(path.substr(path.rfind('/') + 1),
                            {"libibverbs.", "librdmacm.", "libibumad.", "librxe", "libc.",
                             "libasan.", "rdmalab-shim."});
}

bool is_own_source(const char* file) {
    return file != nullptr &&
           !starts_with_any(file, {"/usr/include/", "/usr/lib", "/usr/bin/../"}) &&
           !std::string_view(file).ends_with("/infiniband/verbs.h");
}

/// A stripped file has only those that it exports.
bool has_symbols(Dwfl_Module* module) {
    GElf_Addr bias = 0;
    Elf* file = dwfl_module_getelf(module, &bias);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
        if (GElf_Shdr header{};
            gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_SYMTAB) {
            return true;
        }
    }
    return false;
}

/// Without its parameters.
std::string function_name(const char* symbol) {
    const Malloced<char> plain(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr));
    std::string name = plain && starts_with_any(symbol, {"_Z"}) ? plain.get() : symbol;
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    if (const auto at = name.find(unnamed); at != std::string::npos) {
        name.erase(at, unnamed.size());
    }
    return name.substr(0, name.find_first_of("(."));
}

/// The line at `pc`, or if that is in a system header's inline function, the line that called it.
std::optional<SourcePlace> place_in_unit(Dwarf_Die& unit, Dwarf_Addr pc) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit, pc);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    dwarf_lineno(row, &line);
    Dwarf_Die* found = nullptr;
    int depth = dwarf_getscopes(&unit, pc, &found);
    Malloced<Dwarf_Die> scopes(found);
    if (depth > 0) {
        // These follow the callers of an inlined function, rather than its definition.
        found = nullptr;
        depth = dwarf_getscopes_die(scopes.get(), &found);
        scopes.reset(found);
    }
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    for (Dwarf_Die& scope : std::span(scopes.get(), std::max(depth, 0))) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) {
            continue;
        }
        if (const char* name = dwarf_diename(&scope); name != nullptr && is_own_source(file)) {
            return SourcePlace{name, file, static_cast<std::uint32_t>(line)};
        }
        const auto number = [&](unsigned name) {
            Dwarf_Attribute attribute;
            Dwarf_Word value = 0;
            dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
            return value;
        };
        file = dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr);
        line = static_cast<int>(number(DW_AT_call_line));
    }
    return is_own_source(file)
               ? std::optional(SourcePlace{"", file, static_cast<std::uint32_t>(line)})
               : std::nullopt;
}

std::optional<SourcePlace> own_place_at(Dwfl_Module* module, Dwarf_Addr pc) {
    if (!is_own_module(dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr,
                                        nullptr, nullptr))) {
        return std::nullopt;
    }
    const char* symbol = dwfl_module_addrname(module, pc);
    const std::string function = symbol == nullptr ? "" : function_name(symbol);
    Dwarf_Addr bias = 0;
    // Every unit is asked, because clang writes no table of their addresses.
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
        if (dwarf_haspc(unit, pc - bias) > 0) {
            auto place = place_in_unit(*unit, pc - bias);
            if (place && place->function.empty()) {
                place->function = function;
            }
            return place;
        }
    }
    // Unoptimised code has its own copies of the headers' inline functions.
    const bool is_inline = starts_with_any(function, {"_", "ibv_", "rdma_post_", "rdma_reg_",
                                                      "rdma_get_send_comp", "rdma_get_recv_comp"});
    return function.empty() || is_inline ? std::nullopt : std::optional(SourcePlace{function});
}

class DwarfImage final : public Image {
public:
    explicit DwarfImage(pid_t pid) : pid_(pid) {
        refresh();
        dwfl_attach_state(dwfl_.get(), nullptr, pid, &thread_callbacks, this);
    }

    void refresh() override {
        dwfl_report_begin(dwfl_.get());
        dwfl_linux_proc_report(dwfl_.get(), pid_);
        dwfl_report_end(dwfl_.get(), nullptr, nullptr);
        const auto is_own = [](Dwfl_Module* module, void**, const char* path, Dwarf_Addr, void*) {
            return is_own_module(path) && has_symbols(module) ? 1 : 0;
        };
        has_own_code_ = dwfl_getmodules(dwfl_.get(), is_own, nullptr, 0) > 0;
    }

    SourcePlace place_of(Thread& thread) override {
        // Stopping the thread for its frame pointer is slow, and most stacks do without it.
        if (has_own_code_ && !unwind(thread, registers_in_call(thread))) {
            if (walk_.is_lost) {
                refresh();
            }
            const auto all = thread.registers();
            unwind(thread,
                   all ? std::optional(Registers{all->rip, all->rsp, all->rbp}) : std::nullopt);
        }
        return std::exchange(walk_, {}).place;
    }

private:
    static constexpr std::size_t page_size = 4096;
    static constexpr int most_frames = 64;

    struct Registers {
        Dwarf_Word pc = 0;
        Dwarf_Word stack = 0;
        std::optional<Dwarf_Word> frame{};
    };

    /// One look at a stack.
    struct Walk {
        Thread* thread = nullptr;
        Registers registers{};
        SourcePlace place{};
        /// It came to an address in no module that we know of.
        bool is_lost = false;
        int frames_left = most_frames;
        std::optional<Dwarf_Addr> page_start{};
    };

    /// The line of a thread that is in a system call ends with these two.
    std::optional<Registers> registers_in_call(const Thread& thread) {
        if (std::exchange(last_tid_, thread.real_tid()) != thread.real_tid()) {
            const std::string path = fmt::format("/proc/{}/task/{}/syscall", pid_, last_tid_);
            call_file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        }
        std::array<char, 256> line{};
        const ssize_t size = pread(call_file_.get(), line.data(), line.size(), 0);
        const auto words =
            split(trim({line.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}), ' ');
        if (words.size() < 3) {
            return std::nullopt;
        }
        return Registers{parse_unsigned(words.back()).value_or(0),
                         parse_unsigned(words.end()[-2]).value_or(0)};
    }

    /// Returns whether it came to the developer's code.
    bool unwind(Thread& thread, const std::optional<Registers>& registers) {
        walk_ = {.thread = &thread, .registers = registers.value_or(Registers{})};
        return registers &&
               dwfl_getthread_frames(dwfl_.get(), thread.real_tid(), on_frame, this) > 0 &&
               !walk_.is_lost;
    }

    static int on_frame(Dwfl_Frame* frame, void* self) {
        DwarfImage& image = *static_cast<DwarfImage*>(self);
        Dwarf_Addr pc = 0;
        bool was_running = false;
        dwfl_frame_pc(frame, &pc, &was_running);
        // A return address may be the start of the next line, and so may the end of a system call.
        pc -= was_running && image.walk_.frames_left != most_frames ? 0 : 1;
        auto known = image.places_.find(pc);
        if (known == image.places_.end()) {
            Dwfl_Module* module = dwfl_addrmodule(image.dwfl_.get(), pc);
            if (module == nullptr) {
                image.walk_.is_lost = true;
                return DWARF_CB_ABORT;
            }
            known = image.places_.emplace(pc, own_place_at(module, pc)).first;
        }
        image.walk_.place = known->second.value_or(SourcePlace{});
        return known->second || --image.walk_.frames_left == 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
    }

    static bool read_word(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
        DwarfImage& image = *static_cast<DwarfImage*>(self);
        const Dwarf_Addr start = address / page_size * page_size;
        if (image.walk_.page_start != start) {
            const bool was_read = image.walk_.thread->memory().read(
                Address{start}, std::as_writable_bytes(std::span(image.page_)));
            image.walk_.page_start = was_read ? std::optional(start) : std::nullopt;
        }
        *word = image.page_[(address - start) / sizeof(Dwarf_Word)];
        return image.walk_.page_start.has_value();
    }

    static bool set_registers(Dwfl_Thread* thread, void* self) {
        constexpr int dwarf_rbp = 6;
        constexpr int dwarf_rsp = 7;
        const auto& [pc, stack, frame] = static_cast<DwarfImage*>(self)->walk_.registers;
        dwfl_thread_state_register_pc(thread, pc);
        return dwfl_thread_state_registers(thread, dwarf_rsp, 1, &stack) &&
               (!frame || dwfl_thread_state_registers(thread, dwarf_rbp, 1, &*frame));
    }

    /// libdw's own would attach to the process for a file that has gone, and ask servers for
    /// symbols.
    static int open_module(Dwfl_Module* /*module*/, void** /*data*/, const char* path,
                           Dwarf_Addr /*base*/, char** /*found*/, Elf** /*elf*/) {
        return starts_with_any(path, {"/dev/", "["}) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    }

    static constexpr Dwfl_Callbacks module_callbacks{open_module, dwfl_build_id_find_debuginfo,
                                                     nullptr, nullptr};
    static constexpr Dwfl_Thread_Callbacks thread_callbacks{
        [](Dwfl*, void*, void**) { return pid_t{0}; },
        [](Dwfl*, pid_t, void* self, void** argument) { return (*argument = self) != nullptr; },
        read_word,
        set_registers,
        nullptr,
        nullptr};

    pid_t pid_;
    std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_{dwfl_begin(&module_callbacks), dwfl_end};
    bool has_own_code_ = false;
    std::unordered_map<Dwarf_Addr, std::optional<SourcePlace>> places_;
    pid_t last_tid_ = 0;
    Descriptor call_file_;
    Walk walk_;
    std::array<Dwarf_Word, page_size / sizeof(Dwarf_Word)> page_{};
};

} // namespace

const bool knows_symbols = true;

std::unique_ptr<Image> open_image(pid_t real_pid) {
    return std::make_unique<DwarfImage>(real_pid);
}

} // namespace rdmalab::guest
