#include "sim/guest/kernel/calls.hpp"
#include "sim/guest/kernel/kernel.hpp"
#include "sim/guest/kernel/tracer.hpp"

#include <elf.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <fstream>

namespace rdmalab::guest {
namespace {

/// Takes the real clocks and the real randomness out of what Linux has left on a new stack.
/// Returns whether the program has a loader.
bool edit_auxiliary_vector(Thread& thread, Address stack) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    Memory& memory = thread.memory();
    Address at = stack + (memory.load<std::uint64_t>(stack) + 2) * word;
    for (; memory.load<std::uint64_t>(at) != 0; at = at + word) { // The environment.
    }
    bool has_loader = false;
    for (at = at + word;; at = at + sizeof(Elf64_auxv_t)) {
        const auto entry = memory.load<Elf64_auxv_t>(at);
        if (entry.a_type == AT_NULL) {
            return has_loader;
        }
        if (entry.a_type == AT_SYSINFO_EHDR) {
            memory.store(at, std::uint64_t{AT_IGNORE});
        } else if (entry.a_type == AT_RANDOM) {
            memory.store_bytes({entry.a_un.a_val}, thread.kernel().random_bytes(2 * word));
        } else if (entry.a_type == AT_BASE) {
            has_loader = entry.a_un.a_val != 0;
        }
    }
}

/// Returns whether the program can run.
bool prepare_program(Thread& thread, Tracer& tracer) {
    constexpr std::uint64_t long_mode_segment = 0x33;
    Process& process = thread.process();
    const user_regs_struct registers = tracer.registers();
    const std::vector<trace::Detail> details{{"program", process.name()}};
    if (registers.cs != long_mode_segment) {
        thread.report({.id = "guest-32-bit", .details = details});
        return false;
    }
    // The trap on `rdtsc` outlives `exec`, and the handler does not.
    tracer.control(PR_SET_TSC, PR_TSC_ENABLE);
    if (process.launch.hold) {
        tracer.control(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    }
    try {
        process.is_loading = edit_auxiliary_vector(thread, {registers.rsp});
    } catch (const CallFailed&) {
        thread.report({.id = "guest-unreadable", .details = details});
        return false;
    }
    if (!process.is_loading) {
        thread.report(
            {.id = "guest-static", .details = details, .severity = sim::Severity::Warning});
    }
    return true;
}

Reply execute(Thread& thread, Address path, bool is_from_own_folder) {
    Process& process = thread.process();
    Kernel& kernel = thread.kernel();
    const std::filesystem::path program = thread.memory().load_text(path);
    // Linux would look in the last real folder that the process was in.
    if (is_from_own_folder && program.is_relative() && !process.tree_folder.empty()) {
        return thread.refuse(
            ENOENT, {.id = "guest-exec-from-tree",
                     .details = {{"program", program.string()}, {"folder", process.tree_folder}},
                     .severity = sim::Severity::Note});
    }
    const std::string name = program.filename();
    std::ranges::for_each(process.threads, &Thread::release);
    bool can_run = true;
    if (Tracer tracer(thread); !tracer) {
        // A debugger has it, so the shim will be the first to tell of success.
        process.is_loading = true;
    } else {
        thread.proceed();
        tracer.interrupt();
        if (tracer.await_stop(/*is_in_exec=*/true) == Tracer::Stop::Exec && tracer.run_to_call()) {
            process.program = name;
            process.counting_spins.clear();
            // Those of `alarm` and `setitimer` live on, and have negative ids.
            for (auto timer = process.timers.lower_bound(0); timer != process.timers.end();) {
                process.disarm(timer->second);
                timer = process.timers.erase(timer);
            }
            kernel.leave_alone(thread);
            kernel.release_lender(process);
            can_run = prepare_program(thread, tracer);
            if (!can_run) {
                ::kill(process.real_pid(), SIGKILL);
            }
        }
    }
    if (!can_run) {
        kernel.bury(process);
    }
    return Reply::pass();
}

/// AddressSanitizer's library, which must come first, if the program is linked to it.
std::string sanitizer_of(const Process& process) {
    constexpr std::string_view mark{"\0libasan.so.", 12};
    std::ifstream file(fmt::format("/proc/{}/exe", process.real_pid()), std::ios::binary);
    const auto read = [&](std::uint64_t offset, auto& into) {
        file.seekg(static_cast<std::streamoff>(offset));
        return file.read(reinterpret_cast<char*>(&into), sizeof into).good();
    };
    Elf64_Ehdr header{};
    Elf64_Shdr section{};
    for (unsigned i = 0; (i > 0 || read(0, header)) && i < header.e_shnum &&
                         read(header.e_shoff + i * sizeof section, section);
         ++i) {
        if (section.sh_type == SHT_STRTAB && (section.sh_flags & SHF_ALLOC) != 0) {
            std::string names(std::min<std::size_t>(section.sh_size, 1U << 24U), '\0');
            file.seekg(static_cast<std::streamoff>(section.sh_offset));
            file.read(names.data(), std::ssize(names));
            const std::size_t at = names.find(mark);
            return at == std::string::npos ? "" : &names[at + 1];
        }
    }
    return "";
}

/// Unlike LD_PRELOAD, the loader's own list survives `env -i`.
bool names_preload_list(const SystemCall& call, std::size_t argument) {
    return call.thread.process().is_loading &&
           call.thread.memory().load_text(call.argument<Address>(argument)) == "/etc/ld.so.preload";
}

Reply open_preload_list(const SystemCall& call) {
    if (!names_preload_list(call, 1)) {
        return Reply::pass();
    }
    Thread& thread = call.thread;
    const std::string text =
        fmt::format("{} {}\n", sanitizer_of(thread.process()), thread.kernel().shim_path());
    const Descriptor list(checked(memfd_create("ld.so.preload", MFD_CLOEXEC)));
    checked(::write(list.get(), text.data(), text.size()));
    return Reply::of(thread.give_descriptor(list.get(), /*close_on_exec=*/true));
}

} // namespace

void serve_loading(SystemCalls& calls) {
    calls.serve({SYS_execve, SYS_execveat}, [](const SystemCall& call) {
        return execute(call.thread, call.argument<Address>(call.number == SYS_execve ? 0 : 1),
                       call.number == SYS_execve || call.argument<int>(0) == AT_FDCWD);
    });
    calls.serve(SYS_access, [](const SystemCall& call) {
        return names_preload_list(call, 0) ? Reply::of(0) : Reply::pass();
    });
    calls.serve(SYS_openat, open_preload_list);
    calls.serve(number_of(shim::Request::Hello), [](const SystemCall& call) {
        Thread& thread = call.thread;
        thread.kernel().release_lender(thread.process());
        return Reply::of(thread.give_descriptor(thread.kernel().clock_page(), true));
    });
    calls.serve(number_of(shim::Request::Start), [](const SystemCall& call) {
        call.thread.process().is_loading = false;
        return Reply::of(0);
    });
}

} // namespace rdmalab::guest
