-- A wrk script that sends one purchase for each token of a CSV file, over N vouchers in turn.
-- Arguments: the file, N, a mode, the text that comes before 1 to N in the vouchers' ids, the largest
-- quantity, and "orders" to buy or "entries" to enter. The buyers ask for each quantity in turn. The modes are:
--   "once"   stops at the end of the file
--   "again"  goes round
--   "read"   is like "once", and each winner then reads the new order
-- Only the last defines `response`, which makes wrk build a table of each answer's headers.

-- luacheck: globals response

local next_request

local function get(path, token)
  return 'GET ' .. path .. ' HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer ' .. token .. '\r\n\r\n'
end

function init(args)
  local lines, vouchers, mode, prefix, sent = io.lines(args[1]), tonumber(args[2]), args[3], args[4], 0
  lines()
  local tokens, max_quantity, endings = {}, tonumber(args[5]), {}
  for quantity = 1, max_quantity do
    local body = '{"quantity":' .. quantity .. '}'
    local with_body = '\r\nContent-Type: application/json\r\nContent-Length: ' .. #body .. '\r\n\r\n' .. body
    endings[quantity] = max_quantity == 1 and '\r\n\r\n' or with_body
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

  local reads, ended = {}, false
  if mode == 'read' then
    function response(status, _, body)
      if status == 202 then
        local buyer = body:match('"user_id":"(.-)"')
        reads[#reads + 1] = get('/v1/orders/' .. body:match('"id":"(.-)"'), tokens[buyer])
        tokens[buyer] = nil
      end
    end
  end
  next_request = function()
    local text = table.remove(reads) or not ended and read()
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
