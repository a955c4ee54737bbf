// A `node -r` preload. server-everything and the conformance suite have no option for their host,
// and would listen on every interface. Giving `listen` a host would make it asynchronous, which the
// suite does not expect, so this goes one level down.
const { Server } = require("node:net");

const bind = Server.prototype._listen2;
if (!bind) throw new Error("this version of Node cannot be held to loopback");
Server.prototype._listen2 = function (address, port, family, ...rest) {
  const isTcp = port >= 0;
  return isTcp ? bind.call(this, "127.0.0.1", port, 4, ...rest) : bind.call(this, address, port, family, ...rest);
};
