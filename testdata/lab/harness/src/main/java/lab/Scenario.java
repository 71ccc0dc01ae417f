package lab;

/** One incident. The instance becomes a bean, so its fields are shared by every worker. */
public interface Scenario {
    /** Brings the incident about, notes the {@link Truth}, and returns once it is ready to be dumped. */
    void provoke() throws Exception;
}
