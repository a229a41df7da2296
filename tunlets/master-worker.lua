-- A round takes N tl for the master's messages, and (lambda V + Tc) / N for each worker's data and work.
-- That is least at N = sqrt((lambda V + Tc) / tl).

-- MPICH's predefined types hold their size. Others are addresses, and are taken to be doubles.
---@param datatype integer
---@return integer
local function element_bytes(datatype)
    return datatype >> 24 == 0x4c and datatype >> 8 & 0xff or 8
end

---@param processes table[]
---@param value fun(process: table): number
---@return number
local function sum(processes, value)
    local total = 0
    for _, process in ipairs(processes) do
        total = total + value(process)
    end
    return total
end

return {
    summary = "The best number of workers for one MPI master",
    -- Metering every message slows a run.
    on_request = true,
    measure = {
        sends = { call = "MPI_Send", time = true, arguments = { [2] = "int", [3] = "int" } },
        receives = { call = "MPI_Recv", time = true },
        cores = "host.cores",
        latency_us = "target.interconnect.latency_us?",
        link_gbs = "target.interconnect.bandwidth_gbs?",
        memory_gbs = "node.bandwidth_gbs.core",
    },
    performance = {
        -- It sends the most; of two that send alike, it is the one that waits.
        master = function(m)
            local waited, master = {}, m.sends[1]
            for _, process in ipairs(m.receives) do
                waited[process.process] = process.seconds
            end
            for _, process in ipairs(m.sends) do
                if process.calls > 1.2 * master.calls or (1.2 * process.calls >= master.calls
                        and (waited[process.process] or 0) > (waited[master.process] or 0)) then
                    master = process
                end
            end
            return master
        end,
        workers = function(m) return #m.sends - 1 end,
        rounds = function(m) return m.master.calls / m.workers end,
        volume_bytes = function(m)
            return sum(m.sends, function(p) return p.arguments[2].sum * element_bytes(p.arguments[3].last) end)
                / m.rounds
        end,
        computing_seconds = function(m)
            local function of_worker(p, seconds) return p.process ~= m.master.process and seconds or 0 end
            local busy = sum(m.sends, function(p) return of_worker(p, p.watched_seconds - p.seconds) end)
                - sum(m.receives, function(p) return of_worker(p, p.seconds) end)
            return math.max(0, busy) / m.rounds
        end,
        latency_seconds = function(m)
            return math.max((m.latency_us or 0) * 1e-6, m.master.seconds / m.master.calls)
        end,
        seconds_per_byte = function(m) return 1e-9 / (m.link_gbs or m.memory_gbs) end,
        best_workers = function(m)
            local best = math.sqrt((m.seconds_per_byte * m.volume_bytes + m.computing_seconds) / m.latency_seconds)
            return math.max(1, math.floor(best + 0.5))
        end,
    },
    when = function(m) return m.workers >= 1 and m.master.calls >= 10 * m.workers and m.master.seconds > 0 end,
    tune = {
        tasks = function(m)
            local tasks = math.max(2, math.min(m.best_workers + 1, m.cores))
            return tasks ~= m.workers + 1 and tasks
        end,
        advice = function(m)
            return ("Its master can keep about %d workers busy, and has %d."):format(m.best_workers, m.workers)
        end,
    },
}
