// A page that is opened from disk may not start a web worker, so the search runs in a hidden frame.
// The site's builder fetches a script for this from another host, unless it finds one of this name.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      this.inner = document.body.appendChild(this.frame).contentWindow;
      this.inner.postMessage = (data) => this.onmessage?.({ data });
      this.loaded = new Promise((onload) => {
        const script = Object.assign(this.inner.document.createElement("script"), { src: url, onload });
        this.inner.document.head.append(script);
      });
    }

    postMessage(data) {
      this.loaded.then(() => this.inner.dispatchEvent(new this.inner.MessageEvent("message", { data })));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
