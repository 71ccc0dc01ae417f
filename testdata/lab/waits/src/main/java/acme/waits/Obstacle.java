package acme.waits;

/** What every request must get past. It works until it is broken. */
abstract class Obstacle {
    /** How long a request takes while all is well. */
    final int millis;

    final int workers;
    volatile boolean broken;

    Obstacle(int millis, int workers) {
        this.millis = millis;
        this.workers = workers;
    }

    abstract void pass() throws Exception;

    static Obstacle named(String name, int millis, int workers) throws Exception {
        switch (name) {
            case "socket":
            case "url":
            case "http-client":
            case "look-up":
            case "process":
            case "convoy":
                return new Calls(name, millis, workers);
            case "log":
                return new Log(millis, workers);
            case "mount":
                return new Mount(millis, workers);
            case "sum":
            case "pattern":
            case "sleep-loop":
                return new Spins(name, millis, workers);
            case "bulkhead":
            case "queue-pool":
            case "monitor-pool":
                return new Stock(name, millis, workers);
            case "reply":
                return new Replies(millis, workers);
            case "monitors":
            case "locks":
            case "class-cycle":
            case "superclass":
                return new LockOrder(name, millis, workers);
            case "netty":
            case "reactor":
                return new Loops(name, millis, workers);
            default:
                return new Subtasks(name, millis, workers);
        }
    }
}
