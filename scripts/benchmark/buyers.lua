-- A wrk script that sends one purchase for each token of a CSV file, over N vouchers in turn.
-- Arguments: the file, N, a mode, the text that comes before 1 to N in the vouchers' ids, the largest
-- quantity, and "orders" to buy or "entries" to enter. The buyers ask for each quantity in turn. The modes are:
--   "once"   stops at the end of the file
--   "again"  goes round
--   "read"   is like "once", and each winner then reads the new order
--   "pay"    is like "once", and each order is then paid with the token in a further argument
-- Only the last two define `response`, which makes wrk build a table of each answer's headers.

-- luacheck: globals response

-- Paying takes a buyer some time, so this many others buy before an order is paid.
local PAYMENT_LAG = 1000

local next_request

local function get(path, token)
  return 'GET ' .. path .. ' HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer ' .. token .. '\r\n\r\n'
end

local function with_json(body)
  return '\r\nContent-Type: application/json\r\nContent-Length: ' .. #body .. '\r\n\r\n' .. body
end

local function pay(order, token)
  return 'POST /v1/orders/' .. order .. '/pay HTTP/1.1\r\nHost: shop\r\nPrefer: wait=5\r\n'
    .. 'Authorization: Bearer ' .. token .. with_json('{"payment_reference":"' .. order .. '"}')
end

function init(args)
  local lines, vouchers, mode, prefix, sent = io.lines(args[1]), tonumber(args[2]), args[3], args[4], 0
  lines()
  local tokens, max_quantity, endings = {}, tonumber(args[5]), {}
  for quantity = 1, max_quantity do
    endings[quantity] = max_quantity == 1 and '\r\n\r\n' or with_json('{"quantity":' .. quantity .. '}')
  end
  local function read()
    local line = lines()
    if not line then
      return nil
    end
    sent = sent + 1
    local comma = line:find(',', 1, true)
    local token = line:sub(comma + 1)
    if mode == 'read' then
      tokens[line:sub(1, comma - 1)] = token
    end
    return 'POST /v1/vouchers/' .. prefix .. (sent % vouchers + 1) .. '/' .. args[6]
      .. ' HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer ' .. token .. endings[sent % max_quantity + 1]
  end

  if mode == 'again' then
    local requests, at = {}, 0
    for text in read do
      requests[#requests + 1] = text
    end
    next_request = function()
      at = at % #requests + 1
      return requests[at]
    end
    return
  end

  -- The requests that follow the wins, from `first` to `last`.
  local sequels, first, last, ended = {}, 1, 0, false
  local lag = mode == 'pay' and PAYMENT_LAG or 0
  if mode ~= 'once' then
    function response(status, _, body)
      if status ~= 202 then
        return
      end
      local order = body:match('"id":"(.-)"')
      last = last + 1
      if mode == 'pay' then
        sequels[last] = pay(order, args[7])
      else
        local buyer = body:match('"user_id":"(.-)"')
        sequels[last], tokens[buyer] = get('/v1/orders/' .. order, tokens[buyer]), nil
      end
    end
  end
  local function sequel()
    if last - first < lag then
      return nil
    end
    local text = sequels[first]
    sequels[first], first = nil, first + 1
    return text
  end
  next_request = function()
    local text = sequel() or not ended and read()
    if not text then
      ended = true
      wrk.thread:stop()
    end
    return text or 'GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n'
  end
end

function request()
  return next_request()
end
