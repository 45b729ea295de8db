-- A wrk script that reads orders, and goes round when it has read them all.
-- Arguments: a file with an order id on each line, and a token that may read them.

-- luacheck: globals init request

local requests, at = {}, 0

function init(args)
  for id in io.lines(args[1]) do
    requests[#requests + 1] = 'GET /v1/orders/' .. id .. ' HTTP/1.1\r\nHost: shop\r\n'
      .. 'Authorization: Bearer ' .. args[2] .. '\r\n\r\n'
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
