local TRANSFERS = { "read", "write", "pread64", "pwrite64", "readv", "writev", "preadv", "pwritev" }
local SMALL_BYTES = 16 << 10

return {
    summary = "Many small reads and writes",
    measure = {
        syscalls = "syscalls.by_name",
        read_bytes = "io.read_bytes",
        written_bytes = "io.written_bytes",
        io_share = "time.io",
        seconds = "run.seconds",
        coverage = "run.coverage",
    },
    performance = {
        calls = function(m)
            local calls = 0
            for _, name in ipairs(TRANSFERS) do
                calls = calls + (m.syscalls[name] and m.syscalls[name].calls or 0)
            end
            return calls
        end,
        calls_per_second = function(m) return m.calls / (m.seconds * m.coverage) end,
        bytes_per_call = function(m) return (m.read_bytes + m.written_bytes) / math.max(1, m.calls) end,
    },
    when = function(m) return m.io_share >= 0.1 and m.calls_per_second >= 500 and m.bytes_per_call < SMALL_BYTES end,
    tune = {
        advice = function(m)
            return ("It reads and writes %.0f bytes at a time, %.0f times a second. Use buffers of 1 MiB, or a " ..
                "node's local disk: shared file systems are slow at this."):format(m.bytes_per_call, m.calls_per_second)
        end,
    },
}
