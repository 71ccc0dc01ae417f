package lab;

/** The body of a thread. An exception that escapes it fails the whole run. */
public interface Task {
    void run() throws Exception;
}
