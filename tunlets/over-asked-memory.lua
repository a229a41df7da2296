local GIB = 1 << 30

return {
    summary = "A job that asks for far more memory than it uses",
    measure = {
        requested_bytes = "memory.requested_bytes",
        peak_bytes = "memory.peak_bytes",
        ended = "run.ended",
    },
    performance = {
        used_share = function(m) return m.peak_bytes / m.requested_bytes end,
        enough_gib = function(m) return math.ceil(1.5 * m.peak_bytes / GIB) end,
    },
    when = function(m) return m.used_share < 0.25 and m.requested_bytes >= 2 * m.enough_gib * GIB end,
    tune = {
        advice = function(m)
            return ("It asked for %.0f GiB of memory and used %.0f%% of that. %s"):format(
                m.requested_bytes / GIB, 100 * m.used_share,
                m.ended == "exited" and ("With --mem=%dG it may start sooner."):format(m.enough_gib)
                or "If a whole run needs no more, ask for less, and it may start sooner.")
        end,
    },
}
