"""What Redis does to a run's log, each in one step.

A run has a hash (its progress), a stream (its frames), a lease that its writer renews, and a list
that wakes the writer when the log is sealed. Stream ids are `0-1` for the agent's answer, `N-1`
for a batch that ends with frame N, `N-2` and so on for further parts of a large frame N, and
`N-1000000` for the seal.
"""

PRELUDE = """
local run, frames, lease, wake, visitor_runs, all_runs = unpack(KEYS)
local keep, lease_time = ARGV[1], ARGV[2]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function field(name) return redis.call('HGET', run, name) end
local function renew()
  redis.call('SET', lease, 1, 'PX', lease_time)
  for _, runs in ipairs({visitor_runs, all_runs}) do
    redis.call('ZADD', runs, now + lease_time, run)
    redis.call('PEXPIRE', runs, lease_time)
  end
  for _, key in ipairs({run, frames}) do redis.call('PEXPIRE', key, keep + lease_time) end
end
local function answer()
  if redis.call('HSETNX', run, 'answered', 1) == 1 then
    redis.call('XADD', frames, '0-1', 'text', '')
    redis.call('PEXPIRE', frames, keep + lease_time)
  end
end
local function seal(ending)
  if field('sealed') then return end
  answer()
  local last = tonumber(field('frames') or 0)
  if ending ~= '' and field('settled') ~= '1' then
    last = last + 1
    redis.call('XADD', frames, last .. '-1', 'text', 'id: ' .. last .. '\\n' .. ending)
  end
  redis.call('XADD', frames, last .. '-1000000', 'text', '')
  redis.call('HSET', run, 'frames', last, 'sealed', 1)
  redis.call('ZREM', visitor_runs, run)
  redis.call('ZREM', all_runs, run)
  redis.call('RPUSH', wake, 1)
  redis.call('PEXPIRE', wake, lease_time)
  for _, key in ipairs({run, frames}) do redis.call('PEXPIRE', key, keep) end
end
local is_open = field('frames') and not field('sealed')
"""
SCRIPTS = {
    "claim": """
        if field('frames') then return 'known' end
        if redis.call('ZCOUNT', visitor_runs, now, '+inf') >= tonumber(ARGV[3]) then
          return 'visitor is busy'
        end
        if redis.call('ZCOUNT', all_runs, now, '+inf') >= tonumber(ARGV[4]) then
          return 'server is busy'
        end
        redis.call('ZREMRANGEBYSCORE', all_runs, 0, now)
        redis.call('DEL', frames, wake)
        redis.call('HSET', run, 'frames', 0, 'read', now)
        renew()
        return 'new'""",
    "accept": "if is_open then answer() end",
    "refuse": """
        if not is_open then return end
        redis.call('HSET', run, 'status', ARGV[3], 'headers', ARGV[4], 'body', ARGV[5])
        seal('')""",
    "seal": "seal(ARGV[3])",
    "renew": """
        if not is_open then return 0 end
        if ARGV[5] == '1' then redis.call('HSET', run, 'read', now) end
        if now - field('read') > tonumber(ARGV[3]) then seal(ARGV[4]) return 0 end
        renew()
        return 1""",
    "visit": """
        if is_open then
          redis.call('HSET', run, 'read', now)
          if redis.call('EXISTS', lease) == 0 then seal(ARGV[3]) end
        end
        return redis.call('HMGET', run, 'frames', 'sealed', 'answered', 'status', 'headers', 'body')
        """,
}
# Takes two keys and four arguments for each batch, and returns the places of those that are closed.
APPEND = """
local closed = {}
for n = 0, #KEYS / 2 - 1 do
  local run, frames = KEYS[2 * n + 1], KEYS[2 * n + 2]
  local last, part, text, settled = unpack(ARGV, 4 * n + 1, 4 * n + 4)
  local known = redis.call('HMGET', run, 'frames', 'sealed')
  if known[1] and not known[2] then
    redis.call('XADD', frames, last .. '-' .. part, 'text', text)
    redis.call('HSET', run, 'frames', last, 'settled', settled)
  else
    closed[#closed + 1] = n
  end
end
return closed
"""
