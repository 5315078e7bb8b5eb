// The page's connection to its server, which it makes again whenever it is lost.

const RETRY_MS = 500;

export class Link {
  #socket; #watchdog;

  // `listeners` has a function for each key of the server's messages, and `file` and `lost`.
  // A connection that is quiet for `patience` milliseconds is dead, whether or not it says so.
  constructor(listeners, patience = null) {
    Object.assign(this, { listeners, patience });
    this.#connect();
  }

  #connect() {
    const socket = this.#socket = new WebSocket(`ws://${location.host}/`);
    const drop = () => {
      clearTimeout(this.#watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      this.listeners.lost();
      setTimeout(() => this.#connect(), RETRY_MS);
    };
    socket.onclose = drop;
    socket.onmessage = ({ data }) => {
      clearTimeout(this.#watchdog);
      if (data instanceof Blob) this.listeners.file(data);
      else for (const [key, value] of Object.entries(JSON.parse(data))) this.listeners[key](value);
      if (this.patience) this.#watchdog = setTimeout(drop, this.patience);
    };
  }

  // Whether it could be sent.
  send(message) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(message instanceof Blob ? message : JSON.stringify(message));
    return open;
  }
}
