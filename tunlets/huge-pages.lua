-- What a second-level TLB of 2,048 entries covers with pages of 4 KiB.
local TLB_REACH_BYTES = 8 << 20

return {
    summary = "Scattered accesses that huge pages would speed up",
    measure = {
        bound = "verdict.bound",
        working_set_bytes = "verdict.working_set_bytes",
        mode = "host.huge_pages",
        peak_bytes = "memory.peak_bytes",
        page_faults = "memory.page_faults",
    },
    performance = {
        times_tlb_reach = function(m) return m.working_set_bytes / TLB_REACH_BYTES end,
        -- Memory that is in huge pages already took a single fault for each 2 MiB.
        small_page_share = function(m) return math.min(1, m.page_faults * 4096 / m.peak_bytes) end,
    },
    when = function(m)
        return m.bound == "latency" and m.times_tlb_reach >= 8 and m.small_page_share > 0.5 and m.mode ~= "always"
    end,
    tune = {
        environment = function(m) return m.mode == "madvise" and { GLIBC_TUNABLES = "glibc.malloc.hugetlb=1" } end,
        advice = function(m)
            return "Huge pages may speed up its scattered accesses: " .. (m.mode == "madvise"
                and "with glibc 2.35 or later, set GLIBC_TUNABLES=glibc.malloc.hugetlb=1."
                or "ask your administrator to allow transparent ones.")
        end,
    },
}
